import fc from "fast-check";
import { expect, test } from "vitest";

import { merge } from "./merge";

const text = fc.array(fc.constantFrom("", "a", "b", "c", "d", "中文")).map((lines) => lines.join("\n"));

test("changes to different lines combine, and changes to one line both stay", () => {
  expect(merge("a\nb\nc", "A\nb\nc", "a\nb\nC\nd")).toBe("A\nb\nC\nd");
  expect(merge("a\nb", "theirs\nb", "mine\nb")).toBe("theirs\nmine\nb");
});

test("a change by one side, or the same change by both, is the result", () => {
  fc.assert(
    fc.property(text, text, (base, next) => {
      expect([merge(base, base, next), merge(base, next, base), merge(base, next, next)]).toEqual([
        next,
        next,
        next,
      ]);
    }),
    { seed: 1 },
  );
});

test("no line that either wrote is lost", () => {
  fc.assert(
    fc.property(text, text, text, (base, theirs, mine) => {
      const written = `${theirs}\n${mine}`.split("\n").filter((line) => !base.split("\n").includes(line));
      expect(merge(base, theirs, mine).split("\n")).toEqual(expect.arrayContaining(written));
    }),
    { seed: 1 },
  );
});
