import { liveQuery, put, queryClient } from "@/api/cache";
import { api, body, byId } from "@/api/client";
import type { Event, Issue } from "@/api/schema";

import type { IssueWindow } from "./issue-window";

const MOVES = new Set(["created", "deleted", "restored", "status_changed", "project_changed"]);

/** Whether the event can change how many issues a project has in each status. */
export function movesIssue(event: Event): boolean {
  return event.subject_type === "issue" && MOVES.has(event.action);
}

/** By id or by key. */
export function issueQuery(reference: string) {
  return liveQuery({
    key: ["issues", "one", reference],
    load: () => body(api.GET("/api/issues/{id}", byId(reference))),
    patch: (held, { issue }) => (issue?.id === held.id && issue.revision >= held.revision ? issue : held),
    staleAfter: ({ subject_id, action }, held) =>
      subject_id === held.id && (action === "deleted" || action === "restored"),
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
