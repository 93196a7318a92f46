import { Link } from "@tanstack/react-router";
import { Image, Square, SquareCheck } from "lucide-react";
import type { Root } from "mdast";
import { findAndReplace } from "mdast-util-find-and-replace";
import { type ComponentProps, memo } from "react";
import ReactMarkdown, { type Components, defaultUrlTransform } from "react-markdown";
import remarkBreaks from "remark-breaks";
import remarkGfm from "remark-gfm";

import { currentWorkspace } from "@/api/session";

import { t } from "./strings";

const ISSUE_SCHEME = "issue:";
const MENTION_SCHEME = "mention://";
const CHIP = "rounded bg-accent/10 px-1 py-px text-[0.93em] font-medium whitespace-nowrap text-link";

/** Anyone's Markdown. HTML in it shows as text, and an image is a link, so reading it requests nothing. */
export const Markdown = memo(function Markdown({ children }: { children: string }) {
  return (
    <div className="prose">
      <ReactMarkdown
        remarkPlugins={[remarkGfm, remarkBreaks, linkIssueKeys]}
        urlTransform={safeUrl}
        components={COMPONENTS}
      >
        {children}
      </ReactMarkdown>
    </div>
  );
});

function linkIssueKeys() {
  const keys = new RegExp(`(?<![\\w/-])${currentWorkspace().issue_prefix}-\\d+\\b`, "g");
  return (tree: Root) =>
    findAndReplace(
      tree,
      [
        keys,
        (key: string) => ({
          type: "link",
          url: ISSUE_SCHEME + key,
          children: [{ type: "text", value: key }],
        }),
      ],
      { ignore: ["link", "linkReference"] },
    );
}

function safeUrl(url: string): string {
  return url.startsWith(ISSUE_SCHEME) || url.startsWith(MENTION_SCHEME) ? url : defaultUrlTransform(url);
}

function Anchor({ href, children }: ComponentProps<"a">) {
  if (!href) return children;
  if (href.startsWith(MENTION_SCHEME)) return <span className={CHIP}>{children}</span>;
  if (href.startsWith(ISSUE_SCHEME)) {
    return (
      <Link to="/issues/$key" params={{ key: href.slice(ISSUE_SCHEME.length) }} className={CHIP}>
        {children}
      </Link>
    );
  }
  return (
    <a href={href} target="_blank" rel="noreferrer" className="text-link-inline">
      {children}
    </a>
  );
}

const COMPONENTS: Components = {
  a: Anchor,
  img: ({ src, alt }) => (
    <Anchor href={src}>
      <Image className="mr-1 inline align-text-bottom" />
      {alt || t.image}
    </Anchor>
  ),
  input: ({ checked }) => {
    const Box = checked ? SquareCheck : Square;
    return (
      <Box
        role="img"
        aria-label={checked ? t.done : t.notDone}
        className="mr-0.5 inline align-[-3px] text-muted"
      />
    );
  },
};
