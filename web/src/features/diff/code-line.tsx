import clsx from "clsx";
import { memo, useState } from "react";

import type { Side } from "@/api/schema";

import { type Anchor, type Line, anchorOf } from "./patch";
import { type Colour, MOST_CHARACTERS, piecesOf } from "./pieces";
import { t } from "./strings";
import { useSyntax } from "./use-syntax";

const COLOURS: Record<Colour, string | undefined> = {
  plain: undefined,
  keyword: "text-code-keyword",
  string: "text-code-string",
  constant: "text-code-constant",
  name: "text-code-name",
  comment: "text-code-comment",
};

const LOOKS = {
  context: { row: "", word: "", sign: "" },
  added: { row: "bg-added", word: "bg-added-word", sign: "before:text-success before:content-['+']" },
  removed: { row: "bg-removed", word: "bg-removed-word", sign: "before:text-danger before:content-['−']" },
};

/** Characters that show as nothing or reorder their neighbours, with which code can read as what it is not. */
const UNSEEN = /([\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\r])/;

/** Drawn by the style sheet: an icon on every line would cost a scroll more than its code does. */
const ADD_MARK = `cursor-pointer after:absolute after:top-0.5 after:-right-3 after:z-1 after:hidden after:size-4 after:rounded
  after:bg-accent after:text-center after:text-sm/4 after:text-white after:content-['+'] hover:text-ink
  group-hover/line:after:block focus-visible:after:block`;

interface CodeLineProps {
  line?: Line;
  /** The half of a split diff that it is in. */
  side?: Side;
  onComment?: (anchor: Anchor) => void;
}

export const CodeLine = memo(function CodeLine({ line, side, onComment }: CodeLineProps) {
  if (!line) return <div className="bg-sunken" />;
  const anchor = anchorOf(line);
  const numbers = (side ? [side] : (["old", "new"] as const)).map((shown) => (
    <span
      key={shown}
      className={clsx("w-11 pr-2 text-right", !side && shown !== anchor.side && "max-md:hidden")}
    >
      {line[shown]}
    </span>
  ));
  const gutter = "relative flex shrink-0 items-start text-muted select-none";
  return (
    <div className={clsx("group/line flex min-w-0 font-mono text-xs/5", LOOKS[line.kind].row)}>
      {onComment ? (
        <button
          type="button"
          aria-label={t.commentOn[anchor.side](anchor.line)}
          onClick={() => onComment(anchor)}
          className={clsx(gutter, ADD_MARK)}
        >
          {numbers}
        </button>
      ) : (
        <span className={gutter}>{numbers}</span>
      )}
      <span className={clsx("w-5 shrink-0 text-center", LOOKS[line.kind].sign)} />
      <code className="min-w-0 flex-1 pr-3 wrap-anywhere whitespace-pre-wrap [tab-size:4]">
        <Code line={line} />
        {line.lacksNewline && <span className="ml-3 font-sans text-muted select-none">{t.noNewline}</span>}
      </code>
    </div>
  );
});

function Code({ line }: { line: Line }) {
  const tokens = useSyntax(line);
  const [whole, setWhole] = useState(false);
  if (line.text.length > MOST_CHARACTERS && !whole) {
    return (
      <>
        {revealed(line.text.slice(0, MOST_CHARACTERS))}{" "}
        <button type="button" className="text-link-inline font-sans" onClick={() => setWhole(true)}>
          {t.moreCharacters(line.text.length - MOST_CHARACTERS)}
        </button>
      </>
    );
  }
  return piecesOf(line, tokens).map(({ text, colour, changed }, at) => {
    const look = clsx(COLOURS[colour], changed && LOOKS[line.kind].word);
    return look ? (
      <span key={at} className={look}>
        {revealed(text)}
      </span>
    ) : (
      revealed(text)
    );
  });
}

function revealed(text: string) {
  if (!UNSEEN.test(text)) return text;
  return text.split(UNSEEN).map((part, at) =>
    at % 2 === 0 ? (
      part
    ) : (
      <span key={at} title={t.unseen} className="rounded-sm border border-warning px-0.5 text-warning">
        U+{part.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}
      </span>
    ),
  );
}
