import { liveQuery, put } from "@/api/cache";
import { api, byId, page } from "@/api/client";
import type { TimelineEntry } from "@/api/schema";

export function timelineQuery(issue: string) {
  return liveQuery({
    key: ["timeline", issue],
    load: () => page(api.GET("/api/issues/{id}/timeline", byId(issue)), "X-Timeline-Truncated"),
    patch(timeline, { subject_type, subject_id, issue_id, comment, seq }) {
      if (subject_type !== "comment" || issue_id !== issue) return timeline;
      const entry: TimelineEntry | null | undefined = comment && {
        type: "comment",
        id: comment.id,
        seq: timeline.items.find(({ id }) => id === comment.id)?.seq ?? seq,
        actor_type: comment.author_type,
        actor_id: comment.author_id,
        content: comment.content,
        comment_type: comment.type,
        parent_id: comment.parent_id,
        source_task_id: comment.source_task_id,
        created_at: comment.created_at,
      };
      return { ...timeline, items: put(timeline.items, subject_id, entry) };
    },
    // The server decides which changes are history.
    staleAfter: ({ issue_id, subject_type, action }) =>
      issue_id === issue && (subject_type === "issue" ? action !== "updated" : action === "branch_pushed"),
  });
}
