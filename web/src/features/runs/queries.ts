import { useQuery } from "@tanstack/react-query";

import { liveQuery, put } from "@/api/cache";
import { type Page, api, body, byId, page } from "@/api/client";
import type { Event, Run } from "@/api/schema";

import { isActive, isQueued } from "./facts";

const CUT = "X-Tasks-Truncated";
const RECENT = 30;

function patchRuns(
  runs: Run[],
  { subject_type, subject_id, task }: Event,
  belongs: (run: Run) => boolean,
): Run[] {
  return subject_type === "task" ? put(runs, subject_id, task && belongs(task) ? task : null) : runs;
}

function patchPage(belongs: (run: Run) => boolean) {
  return (held: Page<Run>, event: Event) => {
    const items = patchRuns(held.items, event, belongs);
    return items === held.items ? held : { ...held, items };
  };
}

/** A run repeats its issue's title and its agent's name, and has no event when those change. */
function renames({ action, issue, agent }: Event, runs: Run[]): boolean {
  if (agent) return runs.some((run) => run.agent_id === agent.id && run.agent_name !== agent.name);
  return action === "title_changed" && runs.some((run) => run.issue_id === issue?.id);
}

export const activeRunsQuery = liveQuery({
  key: ["runs", "active"],
  load: () => page(api.GET("/api/tasks"), CUT),
  patch: patchPage(isActive),
  // Why a run waits is worked out when it is read, from machines, agents and other runs.
  staleAfter: (event, { items, truncated }) =>
    renames(event, items) ||
    (["machine", "agent", "task", "project", "member", "budget"].includes(event.subject_type) &&
      (truncated || items.some(isQueued))),
});

const NONE: Run[] = [];

export function useActiveRuns(): Run[] {
  return useQuery(activeRunsQuery).data?.items ?? NONE;
}

export function recentRunsQuery(status: "failed" | "completed,cancelled") {
  return liveQuery({
    key: ["runs", "recent", status],
    load: () => body(api.GET("/api/tasks", { params: { query: { status, limit: RECENT } } })),
    staleAfter: (event, runs) =>
      renames(event, runs) || Boolean(event.task && status.includes(event.task.status)),
  });
}

export function issueRunsQuery(issue: string) {
  return liveQuery({
    key: ["runs", "issue", issue],
    load: () => body(api.GET("/api/issues/{id}/task-runs", byId(issue))),
    patch: (runs, event) => patchRuns(runs, event, (run) => run.issue_id === issue),
    staleAfter: renames,
  });
}

export function agentRunsQuery(agent: string) {
  return liveQuery({
    key: ["runs", "agent", agent],
    load: () => page(api.GET("/api/agents/{id}/tasks", byId(agent)), CUT),
    patch: patchPage((run) => run.agent_id === agent),
    staleAfter: (event, { items }) => renames(event, items),
  });
}

export function runQuery(id: string) {
  return liveQuery({
    key: ["runs", "one", id],
    load: () => body(api.GET("/api/tasks/{id}", byId(id))),
    patch: (run, { task }) => (task?.id === id ? task : run),
    staleAfter: (event, run) => renames(event, [run]),
  });
}
