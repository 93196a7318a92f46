import { expect, test } from "vitest";

import type { Run, TimelineEntry } from "@/api/schema";

import { entriesOf, timelineItems } from "./timeline-items";

const at = (second: number) => `2027-01-01T00:00:0${second}.000000Z`;
const entry = (seq: number, fields: object) =>
  ({ id: `e${seq}`, seq, created_at: at(seq), ...fields }) as TimelineEntry;
const change = (seq: number, action = "status_changed") => entry(seq, { type: "activity", action });
const comment = (seq: number, parent_id?: string) => entry(seq, { type: "comment", parent_id });

test("replies join their thread, a run follows its cause, and changes fold", () => {
  const entries = [
    change(1),
    change(2),
    change(3),
    comment(4),
    change(5, "task_completed"),
    comment(6, "e4"),
    comment(7, "e6"),
    comment(8, "cut"),
  ];
  const items = timelineItems(entries, [{ id: "run", created_at: at(2) } as Run]);
  const ids = items.map((item) => entriesOf(item).map(({ id }) => id));
  expect(ids).toEqual([["e1", "e2"], ["run"], ["e3"], ["e4", "e6", "e7"], ["e8"]]);
});

test("a decision is never folded in with other changes", () => {
  const items = timelineItems([change(1), change(2), change(3, "squad_leader_evaluated"), change(4)], []);
  expect(items.map((item) => entriesOf(item).length)).toEqual([2, 1, 1]);
});
