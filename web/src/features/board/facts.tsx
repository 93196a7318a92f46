import clsx from "clsx";
import { CalendarClock, FolderGit2 } from "lucide-react";

import type { Issue } from "@/api/schema";
import { Chip, LabelChips } from "@/features/fields/chips";
import { isOverdue } from "@/features/issues/fields";
import { NOTICE_LOOKS } from "@/features/issues/notice";
import { t } from "@/features/issues/strings";
import { useProjects } from "@/features/projects/queries";
import { useActiveRuns } from "@/features/runs/queries";
import { RunActivity } from "@/features/runs/run-status";
import { formatCost, formatDate } from "@/lib/format";
import { Badge, TONES } from "@/ui/states";

/** An issue's due date, labels, project and cost, as far as it has them. */
export function Facts({ issue }: { issue: Issue }) {
  const { due_date: due, cost_usd_ticks: cost } = issue;
  const project = useProjects().find(({ id }) => id === issue.project_id);
  const late = isOverdue(issue);
  return (
    <>
      {due && (
        <Chip
          title={t.due(formatDate(due))}
          icon={<CalendarClock className={clsx("size-3", late && "text-danger")} />}
        >
          <span className={clsx(late && "text-danger")}>{formatDate(due)}</span>
        </Chip>
      )}
      <LabelChips labels={issue.labels} most={2} />
      {project && <Chip icon={<FolderGit2 className="size-3 text-muted" />}>{project.title}</Chip>}
      {typeof cost === "number" && (
        <span className="ml-auto shrink-0 pl-1 text-xs text-muted tabular-nums">{formatCost(cost)}</span>
      )}
    </>
  );
}

/** What the agent is doing this second, why it waits, or why it has stopped. */
export function Progress({ issue: { id, notice }, brief }: { issue: Issue; brief?: boolean }) {
  const run = useActiveRuns().find((candidate) => candidate.issue_id === id);
  if (run) {
    return (
      <div
        className={clsx(
          "rounded-md bg-hover px-2 text-xs",
          brief ? "max-w-64 min-w-7.5 shrink-100 py-0.5 *:*:line-clamp-1" : "py-1",
        )}
      >
        <RunActivity run={run} />
      </div>
    );
  }
  if (!notice) return null;
  const { tone, icon: Icon } = NOTICE_LOOKS[notice.kind];
  if (brief) {
    return (
      <Badge tone={tone}>
        <Icon className="size-3" />
        <span className="max-md:sr-only">{t.notices[notice.kind]}</span>
      </Badge>
    );
  }
  return (
    <div title={notice.text} className={clsx("flex gap-1.5 rounded-md px-2 py-1 text-xs", TONES[tone])}>
      <Icon className="mt-px size-3.5" />
      <span className="line-clamp-2 wrap-anywhere">
        <span className="mr-1 font-semibold">{t.notices[notice.kind]}</span>{" "}
        {tone !== "neutral" && notice.text}
      </span>
    </div>
  );
}
