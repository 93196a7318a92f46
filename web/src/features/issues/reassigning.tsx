import { queryClient } from "@/api/cache";
import type { Issue, Run, UpdateIssue } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { isWorking } from "@/features/runs/facts";
import { activeRunsQuery } from "@/features/runs/queries";
import { onDemand } from "@/lib/on-demand";

const StopDialog = onDemand(() => import("./stop-question"), "StopDialog");

/** The started runs of the assignees that `changes` would replace. */
export function displacedRuns(issues: Issue[], { assignee_id: next }: UpdateIssue): Run[] {
  const leaving = issues.filter(({ assignee_id }) => next !== undefined && assignee_id !== next);
  return (queryClient.getQueryData(activeRunsQuery.queryKey)?.items ?? []).filter(
    (run) =>
      isWorking(run) &&
      leaving.some(
        ({ id, assignee_id }) =>
          id === run.issue_id && assignee_id === (run.purpose === "lead" ? run.squad_id : run.agent_id),
      ),
  );
}

/** Gives `apply` the changes, after asking what becomes of any run that they displace. */
export function askAboutRuns(issues: Issue[], changes: UpdateIssue, apply: (changes: UpdateIssue) => void) {
  const runs = displacedRuns(issues, changes);
  if (runs.length === 0) return apply(changes);
  openOverlay((close) => (
    <StopDialog
      runs={runs}
      onAnswer={(stop_running) => apply({ ...changes, stop_running })}
      onClose={close}
    />
  ));
}
