import { structuredPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";

import type { FileDiff, Side } from "@/api/schema";

import { anchorKey, readFiles } from "./patch";
import { piecesOf } from "./pieces";
import { arrange, linesOf } from "./rows";
import { tokenize } from "./syntax";
import { treeRows } from "./tree";

const NONE = new Set<string>();
const SEEDED = { seed: 9, numRuns: 300 };

const joined = (lines: string[]) => lines.map((line) => `${line}\n`).join("");

function diffOf(path: string, before: string[], after: string[]): FileDiff {
  const hunks = structuredPatch(path, path, joined(before), joined(after), "", "", { context: 1 }).hunks.map(
    ({ oldStart, newStart, lines }) => ({ old_start: oldStart, new_start: newStart, heading: "", lines }),
  );
  return { path, change: "modified", binary: false, additions: 0, deletions: 0, hunks };
}

test("counts the lines between hunks, and takes CRLF and git's note on the last line for what they are", () => {
  const hunks = [
    { old_start: 4, new_start: 4, heading: "", lines: [" a\r", "-b\r"] },
    { old_start: 9, new_start: 8, heading: "", lines: ["-c", "\\ No newline at end of file", "+c"] },
  ];
  expect(readFiles([{ ...diffOf("a", [], []), hunks }])[0]!.hunks).toMatchObject([
    { skipped: 3, lines: [{ text: "a" }, { text: "b" }] },
    { skipped: 3, lines: [{ old: 9, lacksNewline: true, partner: { new: 8 } }, { new: 8 }] },
  ]);
});

const source = fc.array(fc.constantFrom("let a = 1;", "let a = 2;", "-- b", "", "/* c", "*/ `d", "价格 + 1"));

test("both layouts show each side's lines in order, under their own numbers and unaltered", () => {
  const layouts = fc.constantFrom("unified" as const, "split" as const);
  const property = fc.property(source, source, layouts, (before, after, layout) => {
    const files = readFiles([diffOf("a.ts", before, after)]);
    const rows = arrange(files, { layout, folded: NONE, noted: NONE });
    expect(new Set(rows.map(({ key }) => key)).size).toBe(rows.length);
    const shown = [...new Set(rows.flatMap(linesOf))];
    expect(shown.length).toBe(files[0]!.hunks.flatMap(({ lines }) => lines).length);
    for (const [side, text] of Object.entries({ old: before, new: after }) as [Side, string[]][]) {
      const lines = shown.filter((line) => line[side] !== undefined);
      const numbers = lines.map((line) => line[side]!);
      expect(numbers).toEqual(numbers.toSorted((a, b) => a - b));
      const tokens = tokenize("a.ts", lines.map((line) => line.text).join("\n"));
      const drawn = lines.map((line, at) =>
        piecesOf(line, tokens[at]).reduce((all, piece) => all + piece.text, ""),
      );
      expect(drawn).toEqual(numbers.map((number) => text[number - 1]));
    }
  });
  fc.assert(property, SEEDED);
});

test("marks the word that changed, in its syntax colour, and puts notes under their line", () => {
  const files = readFiles([diffOf("a.ts", ["return cents * 10;"], ["return cents * 100;"])]);
  const added = files[0]!.hunks[0]!.lines[1]!;
  const pieces = piecesOf(added, tokenize("a.ts", added.text)[0]);
  expect(pieces[0]).toEqual({ text: "return", colour: "keyword", changed: false });
  expect(pieces.filter(({ changed }) => changed)).toEqual([
    { text: "100", colour: "constant", changed: true },
  ]);

  const noted = new Set([anchorKey({ path: "a.ts", side: "old", line: 1 })]);
  const types = arrange(files, { layout: "unified", folded: NONE, noted }).map(({ type }) => type);
  expect(types).toEqual(["file", "line", "notes", "line"]);
});

test("the tree joins lone directories and hides what is in a closed one", () => {
  const paths = ["z.md", "src/app/ui/b.ts", "src/app/a.ts", "docs/a.md"];
  const files = readFiles(paths.map((path) => diffOf(path, [], ["x"])));
  const drawn = (closed: string[]) =>
    treeRows(files, new Set(closed)).map(({ depth, name }) => `${depth} ${name}`);
  expect(drawn([])).toEqual(["0 docs", "1 a.md", "0 src/app", "1 ui", "2 b.ts", "1 a.ts", "0 z.md"]);
  expect(drawn(["src/app/"])).toEqual(["0 docs", "1 a.md", "0 src/app", "0 z.md"]);
});
