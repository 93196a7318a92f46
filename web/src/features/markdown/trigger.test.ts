import { markdownLanguage } from "@codemirror/lang-markdown";
import { EditorState } from "@codemirror/state";
import { expect, test } from "vitest";

import { findTrigger } from "./trigger";

test.each([
  ["Ask @", "mention "],
  ["Ask @Sample Re", "mention Sample Re"],
  ["请＠评审", "mention 评审"],
  ["See ACME-", "issue "],
  ["见ACME-12", "issue 12"],
  ["(ACME-搜索", "issue 搜索"],
  ["Ask @Sample ", undefined],
  ["user@example", undefined],
  ["node_modules/@types", undefined],
  ["agent/ACME-1", undefined],
  ["```\n@decorator", undefined],
])("%j suggests %j", (doc, expected) => {
  const state = EditorState.create({ doc, selection: { anchor: doc.length }, extensions: markdownLanguage });
  const found = findTrigger(state, "ACME");
  expect(found && `${found.kind} ${found.query}`).toBe(expected);
});
