import { liveQuery, put, queryClient } from "@/api/cache";
import { api, body, byId } from "@/api/client";
import type { Event, Issue, StatusCategory } from "@/api/schema";

import { type IssueWindow, PAGE_SIZE, extendWindow, openWindow, patchWindow } from "./issue-window";

/** Parameters of `GET /api/issues`. `matcher` must say what the server says of each. */
export interface IssueFilter {
  status: StatusCategory;
  project_id?: string;
  assignee_id?: string;
}

export function matcher(filter: Partial<IssueFilter>) {
  return (issue: Issue) =>
    (!filter.status || issue.status === filter.status) &&
    (!filter.project_id || issue.project_id === filter.project_id) &&
    (!filter.assignee_id || issue.assignee_id === filter.assignee_id);
}

function listIssues(filter: IssueFilter, offset: number, limit = PAGE_SIZE) {
  return body(api.GET("/api/issues", { params: { query: { ...filter, offset, limit } } }));
}

export function windowQuery(filter: IssueFilter) {
  return liveQuery({
    key: ["issues", "window", filter],
    load: async () => openWindow(await listIssues(filter, 0)),
    patch: (window, event) => patchWindow(window, event, matcher(filter)),
  });
}

export async function loadMoreIssues(filter: IssueFilter) {
  const { queryKey } = windowQuery(filter);
  const current = () => queryClient.getQueryData(queryKey) ?? { issues: [], complete: false };
  queryClient.setQueryData(
    queryKey,
    await extendWindow(current, (offset) => listIssues(filter, offset), matcher(filter)),
  );
}

const MOVES = new Set(["created", "deleted", "status_changed", "project_changed", "assignee_changed"]);

/** Whether the event can change which lists an issue is in. */
export function movesIssue(event: Event): boolean {
  return event.subject_type === "issue" && MOVES.has(event.action);
}

/** For an incomplete window, whose issues cannot be counted here. */
export function totalQuery(filter: IssueFilter) {
  return liveQuery({
    key: ["issues", "total", filter],
    load: async () => (await listIssues(filter, 0, 1)).total,
    staleAfter: movesIssue,
  });
}

/** By id or by key. */
export function issueQuery(reference: string) {
  return liveQuery({
    key: ["issues", "one", reference],
    load: () => body(api.GET("/api/issues/{id}", byId(reference))),
    patch: (held, { issue }) => (issue?.id === held.id && issue.revision >= held.revision ? issue : held),
  });
}

export function childrenQuery(parent: string) {
  return liveQuery({
    key: ["issues", "children", parent],
    load: async () => (await body(api.GET("/api/issues/{id}/children", byId(parent)))).issues,
    patch: (children, { subject_type, subject_id, issue }) =>
      subject_type === "issue"
        ? put(children, subject_id, issue?.parent_issue_id === parent ? issue : null)
        : children,
  });
}

/** The issues that some list has loaded, once each. */
export function loadedIssues(): Issue[] {
  const windows = queryClient.getQueriesData<IssueWindow>({ queryKey: ["issues", "window"] });
  const issues = windows.flatMap(([, window]) => window?.issues ?? []);
  return [...new Map(issues.map((issue) => [issue.id, issue])).values()];
}
