import clsx from "clsx";
import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";

import type { Reworded, SkillDiff } from "@/api/schema";
import { Disclosure } from "@/ui/disclosure";
import { Badge, Callout } from "@/ui/states";

import { t } from "./strings";

/** With more files than this, each starts folded. */
const MAX_UNFOLDED = 8;
const CHANGE_TONES = { added: "success", modified: "neutral", removed: "danger" } as const;
const LINE_STYLES: Record<string, string> = {
  "+": "bg-success/10 text-success",
  "-": "bg-danger/8 text-danger",
  "@": "bg-hover text-muted",
  "\\": "text-muted",
};

export const isEmpty = ({ name, description, files }: SkillDiff) =>
  !name && !description && files.length === 0;

export function Diff({ diff, ifEmpty }: { diff: SkillDiff; ifEmpty: string }) {
  if (isEmpty(diff)) return <Callout tone="success" icon={CircleCheck} title={ifEmpty} />;
  return (
    <div className="space-y-2">
      {diff.name && <Part title={t.name} lines={rewording(diff.name)} startOpen />}
      {diff.description && <Part title={t.description} lines={rewording(diff.description)} startOpen />}
      {diff.files.map(({ path, change, executable, patch }) => (
        <Part
          key={path}
          title={path}
          lines={typeof patch === "string" ? linesOf(patch) : undefined}
          startOpen={diff.files.length <= MAX_UNFOLDED}
        >
          <Badge tone={CHANGE_TONES[change]}>{t.changes[change]}</Badge>
          {typeof executable === "boolean" && (
            <Badge tone="warning">{executable ? t.executable : t.notExecutable}</Badge>
          )}
        </Part>
      ))}
    </div>
  );
}

const hunkStart = (line: string) => Number(/^@@ -\S+ \+(\d+)/.exec(line)?.[1]);
const worded = (line: string) => (line.startsWith("@") ? t.fromLine(hunkStart(line)) : line);

/** A hunk at the top of its file needs no heading. */
const linesOf = (patch: string) => patch.split("\n").filter((line) => line !== "" && !(hunkStart(line) <= 1));

const rewording = ({ from, to }: Reworded) => [`-${from}`, `+${to}`].filter((line) => line.length > 1);

interface PartProps {
  title: string;
  /** Absent if they cannot be shown. */
  lines?: string[];
  startOpen: boolean;
  children?: ReactNode;
}

function Part({ title, lines, startOpen, children }: PartProps) {
  const summary = (
    <>
      <span className="truncate font-medium text-ink">{title}</span>
      {children}
    </>
  );
  return (
    <Disclosure summary={summary} startOpen={startOpen}>
      {!lines && <p className="text-muted">{t.notCompared}</p>}
      {!!lines?.length && (
        <pre className="overflow-hidden rounded-md border font-mono text-xs/5 wrap-anywhere whitespace-pre-wrap">
          {lines.map((line, index) => (
            <div key={index} className={clsx("px-2.5", LINE_STYLES[line.charAt(0)])}>
              {worded(line)}
            </div>
          ))}
        </pre>
      )}
    </Disclosure>
  );
}
