import { expect, test } from "vitest";

import type { Message } from "@/api/schema";

import { editLines } from "./edit-lines";
import { hasFailed, toolSpans, transcriptRows } from "./rows";

const step = (time: number, type: string, call_id: string, more = {}) =>
  ({ type, call_id, created_at: new Date(time).toISOString(), ...more }) as Message;

test("results find their calls in any order, and overlapping calls count once", () => {
  const rows = transcriptRows([
    step(10, "tool_use", "a"),
    step(20, "tool_use", "b"),
    step(30, "tool_result", "b", { is_error: true }),
    step(40, "tool_result", "a"),
    step(70, "tool_use", "c"),
  ]);
  expect(rows.map(hasFailed)).toEqual([false, true, false]);
  expect(toolSpans(rows)).toEqual([
    { from: 10, to: 40 },
    { from: 70, to: Infinity },
  ]);
});

test("a replacement reads as a diff", () => {
  const message = step(0, "tool_use", "a", {
    tool: "Edit",
    input: { old_string: "a\nb", new_string: "a\nc" },
  });
  expect(editLines({ message })).toEqual([" a", "-b", "+c"]);
});
