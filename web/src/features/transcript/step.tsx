import clsx from "clsx";
import {
  Brain,
  ChevronRight,
  FileInput,
  FilePen,
  Info,
  LoaderCircle,
  type LucideIcon,
  SquareTerminal,
  Wrench,
} from "lucide-react";
import type { ReactNode } from "react";

import type { Given } from "@/api/schema";
import { Markdown } from "@/features/markdown/markdown";
import { formatDuration } from "@/lib/format";
import { Callout } from "@/ui/states";

import { editLines } from "./edit-lines";
import { GivenList, givenSummary } from "./given";
import { type Row, hasFailed, plainText } from "./rows";
import { t } from "./strings";

const PRE = "font-mono text-xs/5 whitespace-pre-wrap wrap-anywhere";
// oxlint-disable-next-line no-control-regex -- terminal colour codes begin with ESC
const COLOUR_CODES = /\u001b\[[\d;?]*[a-zA-Z]/g;

interface Folding {
  open: boolean;
  onToggle: () => void;
}

interface StepProps extends Folding {
  row: Row;
  /** The run is still going, so a call without a result is in progress. */
  live: boolean;
  /** A script's output is not Markdown. */
  plain: boolean;
  given?: Given | null;
}

export function Step({ row, live, plain, given, ...folding }: StepProps) {
  const content = row.message.content ?? "";
  switch (row.message.type) {
    case "text":
      return plain ? (
        <pre className={`${PRE} px-2 py-0.5`}>{content.replaceAll(COLOUR_CODES, "")}</pre>
      ) : (
        <div className="px-2 pt-0.5 pb-1">
          <Markdown>{content}</Markdown>
        </div>
      );
    case "error":
      return <Callout tone="danger" title={content} />;
    case "notice":
      return (
        <p className="flex gap-2 px-2 py-1 text-xs/5 whitespace-pre-wrap wrap-anywhere text-muted">
          <Info className="mt-[3px] size-3.5" />
          {content}
        </p>
      );
    case "prompt":
      return (
        <Fold
          {...folding}
          icon={FileInput}
          title={t.prompt}
          aside={given && <span className="max-md:hidden">{givenSummary(given)}</span>}
        >
          {given && <GivenList given={given} />}
          <pre className={`${PRE} p-3`}>{content}</pre>
        </Fold>
      );
    case "thinking":
      return (
        <Fold {...folding} icon={Brain} title={t.thinking}>
          <pre className={`${PRE} p-3`}>{content}</pre>
        </Fold>
      );
    case "tool_use":
    case "tool_result":
      return <ToolCall row={row} live={live} {...folding} />;
  }
}

function ToolCall({ row, live, ...folding }: Folding & { row: Row; live: boolean }) {
  const { message, result } = row;
  const { command, ...rest } = message.input ?? {};
  const subject = plainText(command ?? rest.file_path ?? rest.pattern ?? Object.values(rest)[0]);
  const output = (result ?? message).output?.replaceAll(COLOUR_CODES, "");
  const failed = hasFailed(row);
  const pending = live && message.type === "tool_use" && !result;
  const isEdit = message.tool === "Edit" || message.tool === "Write";
  const diff = folding.open ? editLines(row) : undefined;

  return (
    <Fold
      {...folding}
      icon={command ? SquareTerminal : isEdit ? FilePen : Wrench}
      title={command ? undefined : (message.tool ?? t.result)}
      subject={subject}
      failed={failed}
      aside={
        <>
          {failed && <span className="font-medium text-danger">{t.failed}</span>}
          {pending && <LoaderCircle className="size-3.5 animate-spin" />}
          {result && formatDuration(Date.parse(result.created_at) - Date.parse(message.created_at))}
        </>
      }
    >
      {diff ? (
        <Diff lines={diff} />
      ) : (
        <pre className={`${PRE} p-3 empty:hidden`}>{command ? `$ ${subject}` : plainText(rest)}</pre>
      )}
      {!pending && (!diff || failed) && (
        <pre className={`${PRE} border-t p-3 text-soft`}>{output || t.noOutput}</pre>
      )}
    </Fold>
  );
}

const LINE_COLOURS: Record<string, string> = {
  "+": "bg-success/10 text-success",
  "-": "bg-danger/8 text-danger",
  "@": "text-muted",
};

function Diff({ lines }: { lines: string[] }) {
  return (
    <div className={`${PRE} py-2`}>
      {lines.map((line, number) => (
        <div key={number} className={clsx("min-h-5 px-3", LINE_COLOURS[line.charAt(0)])}>
          {line}
        </div>
      ))}
    </div>
  );
}

interface FoldProps extends Folding {
  icon: LucideIcon;
  title?: string;
  subject?: string;
  failed?: boolean;
  aside?: ReactNode;
  children: ReactNode;
}

function Fold({ icon: Icon, title, subject, failed, aside, open, onToggle, children }: FoldProps) {
  return (
    <>
      <button
        type="button"
        aria-expanded={open}
        onClick={onToggle}
        className={clsx(
          "flex h-7 w-full items-center gap-2 rounded-md px-2 text-left hover:bg-hover",
          failed ? "text-danger" : "text-soft",
        )}
      >
        <Icon className={clsx("size-3.5", !failed && "text-muted")} />
        {title && <span className="shrink-0">{title}</span>}
        <span className="truncate font-mono text-xs empty:hidden">{subject}</span>
        <ChevronRight className={clsx("size-3 text-muted", open && "rotate-90")} />
        <span className="ml-auto flex shrink-0 items-center gap-2 text-xs text-muted tabular-nums">
          {aside}
        </span>
      </button>
      {open && (
        <div className="mt-0.5 mr-2 mb-1.5 ml-7 overflow-hidden rounded-md border bg-sunken">{children}</div>
      )}
    </>
  );
}
