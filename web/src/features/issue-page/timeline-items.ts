import type { Run, TimelineEntry } from "@/api/schema";

import { isDecision, isTold } from "./phrases";

export type CommentEntry = Extract<TimelineEntry, { type: "comment" }>;
export type ActivityEntry = Extract<TimelineEntry, { type: "activity" }>;

export type TimelineItem = { id: string } & (
  | { kind: "thread"; comments: CommentEntry[] }
  | { kind: "changes"; changes: ActivityEntry[] }
  | { kind: "run"; run: Run }
);

export function entriesOf(item: TimelineItem): (TimelineEntry | Run)[] {
  return item.kind === "run" ? [item.run] : item.kind === "thread" ? item.comments : item.changes;
}

/** Gathers replies under their thread, places the runs by time, and folds changes that follow each other. */
export function timelineItems(entries: TimelineEntry[], runs: Run[]): TimelineItem[] {
  const items: TimelineItem[] = [];
  const threads = new Map<string, CommentEntry[]>();
  const waiting = runs.toSorted((a, b) => a.created_at.localeCompare(b.created_at));

  function placeRunsBefore(time?: string) {
    // A run shares its instant with the change that caused it, and follows it.
    const due = waiting.findIndex((run) => time !== undefined && run.created_at >= time);
    for (const run of waiting.splice(0, due < 0 ? waiting.length : due))
      items.push({ kind: "run", id: run.id, run });
  }

  for (const entry of entries.toSorted((a, b) => a.seq - b.seq)) {
    placeRunsBefore(entry.created_at);
    const last = items.at(-1);
    if (entry.type === "comment") {
      const comments = threads.get(entry.parent_id ?? "") ?? [];
      if (comments.length === 0) items.push({ kind: "thread", id: entry.id, comments });
      comments.push(entry);
      threads.set(entry.id, comments);
    } else if (isTold(entry.action)) {
      if (last?.kind === "changes" && !isDecision(entry.action) && !isDecision(last.changes[0]!.action))
        last.changes.push(entry);
      else items.push({ kind: "changes", id: entry.id, changes: [entry] });
    }
  }
  placeRunsBefore();
  return items;
}
