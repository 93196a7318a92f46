import { expect, test } from "vitest";

import type { SkillFile } from "@/api/schema";

import { filesOf, settingsOf, withFile, withRenamed, withoutFile } from "./draft";

const file = (path: string, more: Partial<SkillFile> = {}) =>
  ({ path, content: `in ${path}`, binary: false, executable: false, ...more }) as SkillFile;

test("a file that is renamed twice keeps its bytes and mode without being sent", () => {
  const stored = [file("tool", { binary: true, executable: true })];
  let draft = withRenamed({ version: 1 }, filesOf(stored)[0]!, "bin/a");
  draft = withRenamed(draft, filesOf(stored, draft)[0]!, "bin/b");
  expect(filesOf(stored, draft)).toMatchObject([{ path: "bin/b", text: undefined, executable: true }]);
  expect(settingsOf(stored, draft).files).toEqual([{ path: "bin/b", renamed_from: "tool" }]);
});

test("a draft keeps a file that someone else has added since", () => {
  const draft = withoutFile(withFile({ version: 1 }, { path: "a", content: "mine" }), "b");
  expect(settingsOf([file("a"), file("b"), file("theirs")], draft).files).toEqual([
    { path: "a", content: "mine" },
    { path: "theirs" },
  ]);
});
