import { useQuery } from "@tanstack/react-query";

import { liveQuery, put } from "@/api/cache";
import { api, body, byId, page } from "@/api/client";
import type { Comment, Event, TimelineEntry } from "@/api/schema";
import { currentWorkspace } from "@/api/session";
import { issueQuery, loadedIssues } from "@/features/issues/queries";

import { isTold } from "./phrases";

/** By id or by key. An issue that a list holds shows at once. */
export function useIssue(reference: string) {
  return useQuery({
    ...issueQuery(reference),
    placeholderData: () =>
      loadedIssues().find(({ id, identifier }) => reference === id || reference === identifier),
  });
}

export function issueUrl(key: string): string {
  return `${location.origin}/${currentWorkspace().slug}/issues/${key}`;
}

/** The whole history, as a reply may belong to a thread of any age. */
export function timelineQuery(issue: string) {
  return liveQuery({
    key: ["timeline", issue],
    load: () => readTimeline(issue),
    patch: (entries, event) => (event.issue_id === issue ? patchTimeline(entries, event) : entries),
  });
}

async function readTimeline(id: string, before_seq?: number): Promise<TimelineEntry[]> {
  const call = api.GET("/api/issues/{id}/timeline", { params: { path: { id }, query: { before_seq } } });
  const { items, truncated } = await page(call, "X-Timeline-Truncated");
  return truncated ? [...(await readTimeline(id, items[0]!.seq)), ...items] : items;
}

function patchTimeline(entries: TimelineEntry[], event: Event): TimelineEntry[] {
  const { subject_type, subject_id, comment, seq, action, details, actor_type, actor_id, created_at } = event;
  if (subject_type === "comment") return put(entries, subject_id, comment && commentEntry(comment));
  const isHistory = isTold(action) && (subject_type === "issue" || action === "branch_pushed");
  if (!isHistory || entries.some((entry) => entry.seq === seq)) return entries;
  return [
    ...entries,
    { type: "activity", id: String(seq), seq, action, details, actor_type, actor_id, created_at },
  ];
}

function commentEntry({ type, author_type, author_id, ...rest }: Comment): TimelineEntry {
  return { ...rest, type: "comment", comment_type: type, actor_type: author_type, actor_id: author_id };
}

export function attachmentsQuery(issue: string) {
  return liveQuery({
    key: ["attachments", issue],
    load: () => body(api.GET("/api/issues/{id}/attachments", byId(issue))),
    staleAfter: ({ issue_id, subject_type, action }) =>
      issue_id === issue && (subject_type === "attachment" || action === "description_updated"),
  });
}

export function subscribersQuery(issue: string) {
  return liveQuery({
    key: ["subscribers", issue],
    load: () => body(api.GET("/api/issues/{id}/subscribers", byId(issue))),
    // Commenting, being mentioned and being assigned all subscribe.
    staleAfter: ({ issue_id, subject_type, action }) =>
      issue_id === issue &&
      (["subscriber", "comment"].includes(subject_type) ||
        ["assignee_changed", "description_updated"].includes(action)),
  });
}
