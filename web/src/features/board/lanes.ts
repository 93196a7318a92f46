import { useQueries } from "@tanstack/react-query";

import { queryClient } from "@/api/cache";
import type { Issue, StatusCategory } from "@/api/schema";
import { editIssue, usePendingEdits, withEdits } from "@/features/issues/edits";
import { byPosition } from "@/features/issues/issue-window";
import { type IssueFilter, issueQuery, matcher, totalQuery, windowQuery } from "@/features/issues/queries";
import { STATUSES } from "@/features/issues/vocabulary";
import { useActiveRuns } from "@/features/runs/queries";

import { positionAt } from "./position";
import type { BoardSearch } from "./search";

/** One status of the board, as it should be shown: with the edits that are still on their way. */
export interface Lane {
  status: StatusCategory;
  filter: IssueFilter;
  issues: Issue[];
  total?: number;
  loading: boolean;
  hasMore: boolean;
}

function laneFilters({ project, assignee }: BoardSearch): IssueFilter[] {
  return STATUSES.map((status) => ({ status, project_id: project, assignee_id: assignee }));
}

/** Starts the requests, so that they travel while the frame renders. */
export function prefetchLanes(search: BoardSearch) {
  for (const filter of laneFilters(search)) void queryClient.prefetchQuery(windowQuery(filter));
}

export function useLanes(search: BoardSearch) {
  const { working } = search;
  const filters = laneFilters(search);
  const windows = useQueries({ queries: filters.map(windowQuery) });
  const hasMore = windows.map(({ data }) => !working && data?.complete === false);
  const totals = useQueries({
    queries: filters.map((filter, lane) => ({ ...totalQuery(filter), enabled: hasMore[lane] })),
  });
  const loaded = new Map(windows.flatMap(({ data }) => data?.issues ?? []).map((issue) => [issue.id, issue]));

  // An issue that is being worked on can lie past the pages that are loaded.
  const busy = new Set(useActiveRuns().flatMap((run) => (run.status !== "queued" && run.issue_id) || []));
  const beyond =
    working && windows.every(({ data }) => data) ? [...busy].filter((id) => !loaded.has(id)) : [];
  const fetched = useQueries({ queries: beyond.map(issueQuery) }).flatMap(({ data }) => data ?? []);

  const edits = usePendingEdits();
  const shown = [...loaded.values(), ...fetched]
    .filter(({ id }) => !working || busy.has(id))
    .map((issue) => withEdits(issue, edits));

  const lanes = filters.map((filter, lane): Lane => {
    const issues = shown.filter(matcher(filter)).toSorted(byPosition);
    const loading = windows[lane]!.isPending;
    const total = hasMore[lane] ? totals[lane]!.data : loading ? undefined : issues.length;
    return { status: filter.status, filter, issues, total, loading, hasMore: hasMore[lane]! };
  });
  const failed = windows.filter(({ error, data }) => error && !data);
  return { lanes, error: failed[0]?.error, retry: () => failed.forEach((query) => void query.refetch()) };
}

/** Puts an issue at `index` among the lane's other issues. */
export function moveIssue(issue: Issue, to: Lane, index: number) {
  if (to.issues[index]?.id === issue.id) return;
  const others = to.issues.filter(({ id }) => id !== issue.id);
  const position = positionAt(others, Math.min(index, others.length));
  void editIssue(issue, to.status === issue.status ? { position } : { position, status: to.status });
}
