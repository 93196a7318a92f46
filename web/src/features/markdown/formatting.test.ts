import { EditorState } from "@codemirror/state";
import fc from "fast-check";
import { expect, test } from "vitest";

import { FORMATS, type Format } from "./formatting";

/** `«` and `»` mark the selection, before and after. */
function apply(marked: string, ...formats: Format[]): string {
  const selection = { anchor: marked.indexOf("«"), head: marked.indexOf("»") - 1 };
  let state = EditorState.create({ doc: marked.replaceAll(/[«»]/g, ""), selection });
  for (const format of formats) FORMATS[format].run({ state, dispatch: (change) => (state = change.state) });
  const { from, to } = state.selection.main;
  return `${state.sliceDoc(0, from)}«${state.sliceDoc(from, to)}»${state.sliceDoc(to)}`;
}

test.each<[string, Format[], string]>([
  ["a «word »here", ["bold"], "a **«word»** here"],
  ["a wo«»rd", ["code"], "a `wo«»rd`"],
  ["«»", ["bold"], "**«»**"],
  ["«word»", ["bold", "italic"], "***«word»***"],
  ["«word»", ["bold", "italic", "bold"], "*«word»*"],
  ["«a\nb»", ["code"], "```\n«a\nb»\n```"],
  ["«a\nb\n»c", ["numbers"], "1. «a\n2. b\n»c"],
  ["  - a«»", ["checklist"], "  - [ ] a«»"],
  ["«»", ["heading"], "## «»"],
  ["«docs»", ["link"], "[docs](«»)"],
  ["«https://example.com»", ["link"], "[«»](https://example.com)"],
])("%j with %j is %j", (before, formats, after) => expect(apply(before, ...formats)).toBe(after));

test("a format that is applied twice leaves the text as it was", () => {
  const words = fc
    .string({ unit: fc.constantFrom("a", "中", " "), minLength: 1 })
    .filter((text) => text === text.trim());
  const format = fc.constantFrom(...(Object.keys(FORMATS) as Format[]).filter((name) => name !== "link"));
  fc.assert(
    fc.property(words, format, (text, name) => {
      expect(apply(`«${text}»`, name)).not.toBe(`«${text}»`);
      expect(apply(`«${text}»`, name, name)).toBe(`«${text}»`);
    }),
    { seed: 1 },
  );
});
