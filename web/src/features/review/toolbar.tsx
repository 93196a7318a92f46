import { useNavigate } from "@tanstack/react-router";
import { ChevronDown, Columns2, Flag, GitBranch, GitMerge, Rows2 } from "lucide-react";

import type { CheckState, Proof } from "@/api/schema";
import { CheckIcon, checksLabel } from "@/features/checks/looks";
import { useCommands } from "@/features/commands/registry";
import type { FileDiff } from "@/features/diff/patch";
import type { Layout } from "@/features/diff/rows";
import { LineCounts } from "@/features/runs/file-change";
import { shortCommit } from "@/lib/format";
import { useIsPhone } from "@/lib/hooks";
import { usePreferences } from "@/lib/preferences";
import { Button } from "@/ui/button";
import { Picker } from "@/ui/picker";
import { Segments } from "@/ui/segmented";

import { t } from "./strings";
import { type Work, allWork } from "./work";

export function useLayout(): Layout {
  const split = usePreferences((preferences) => preferences.splitDiffs);
  return !useIsPhone() && split ? "split" : "unified";
}

const setLayout = (layout: Layout) => usePreferences.setState({ splitDiffs: layout === "split" });
const nameOf = ({ branch, place }: Work) => [place, branch?.name ?? t.together].filter(Boolean).join(" · ");
const iconOf = ({ branch }: Work) =>
  branch ? <GitBranch className="size-3.5 text-muted" /> : <GitMerge className="size-3.5 text-muted" />;

interface ToolbarProps {
  proof: Proof;
  work: Work;
  since: boolean;
  files: FileDiff[];
  viewed: number;
}

export function Toolbar({ proof, work, since, files, viewed }: ToolbarProps) {
  const navigate = useNavigate({ from: "/issues/$key/review" });
  const layout = useLayout();
  const works = allWork(proof);
  const total = (side: "additions" | "deletions") => files.reduce((sum, file) => sum + file[side], 0);
  useCommands([
    {
      group: t.review,
      label: t.switchLayout,
      keys: "s",
      icon: Columns2,
      run: () => setLayout(layout === "split" ? "unified" : "split"),
    },
  ]);
  const name = (
    <>
      {iconOf(work)}
      <span className={`truncate font-medium ${work.branch ? "font-mono text-xs" : ""}`}>{nameOf(work)}</span>
    </>
  );

  return (
    <div className="flex min-h-11 shrink-0 flex-wrap items-center gap-x-3 gap-y-1.5 border-b px-3 py-1.5 md:px-4">
      {works.length === 1 ? (
        <span className="flex min-w-0 items-center gap-2">{name}</span>
      ) : (
        <Picker
          label={t.branch}
          value={work.id}
          options={works.map((other) => ({
            value: other.id,
            label: nameOf(other),
            icon: iconOf(other),
            note:
              other.branch && other.branch.state !== "open"
                ? t.states[other.branch.state]
                : checksLabel(other.checks),
          }))}
          onPick={(branch) => void navigate({ search: { branch } })}
          trigger={
            <Button>
              <span className="sr-only">{t.branch}: </span>
              {name}
              <ChevronDown className="size-3.5 text-muted" />
            </Button>
          }
        />
      )}
      {work.branch && (
        <code className="font-mono text-xs text-muted">{shortCommit(work.commits[0] ?? "")}</code>
      )}
      {work.branch?.last_reviewed_commit && (
        <Segments
          label={t.range}
          options={(["all", "since"] as const).map((value) => ({ value, label: t.ranges[value] }))}
          value={since ? "since" : "all"}
          onPick={(range) =>
            void navigate({ search: { branch: work.id, since: range === "since" || undefined } })
          }
        />
      )}
      {files.length > 0 && (
        <span className="ml-auto flex items-center gap-2 text-xs text-muted tabular-nums">
          {viewed > 0 ? t.viewedCount(viewed, files.length) : t.files(files.length)}
          <LineCounts additions={total("additions")} deletions={total("deletions")} />
        </span>
      )}
      <Segments
        label={t.layout}
        className={`max-md:hidden ${files.length > 0 ? "" : "ml-auto"}`}
        options={[
          { value: "unified", label: t.layouts.unified, icon: <Rows2 className="size-3.5" /> },
          { value: "split", label: t.layouts.split, icon: <Columns2 className="size-3.5" /> },
        ]}
        value={layout}
        onPick={setLayout}
      />
    </div>
  );
}

export type Pane = "changes" | "files" | "checks";

/** On a narrow screen, what stands beside the diff takes turns with it. */
export function PaneSwitch(props: {
  pane: Pane;
  onPick: (pane: Pane) => void;
  checks: CheckState;
  warns: boolean;
}) {
  const { pane, onPick, checks, warns } = props;
  const state = (
    <>
      <CheckIcon state={checks} />
      {warns && <Flag className="size-3.5 text-warning" />}
    </>
  );
  return (
    <div className="shrink-0 border-b px-3 py-2">
      <Segments
        label={t.review}
        className="*:flex-auto *:justify-center"
        options={[
          { value: "changes", label: t.panes.changes },
          { value: "files", label: t.panes.files },
          { value: "checks", label: checksLabel(checks), icon: state },
        ]}
        value={pane}
        onPick={onPick}
      />
    </div>
  );
}
