import fc from "fast-check";
import { expect, test } from "vitest";

import { readAmount } from "./amounts";

test("reads figures as people type them, and refuses what could mean two things", () => {
  expect(["$20", " 1,500.5 ", "2.5M", "500 k", "５０万", ".5"].map(readAmount)).toEqual([
    20, 1500.5, 2.5e6, 5e5, 5e5, 0.5,
  ]);
  for (const text of ["", "2,5", "-1", "1e9", "k", "1.2.3", "ten"]) expect(readAmount(text), text).toBeNaN();
});

test("reads back any count that a field is filled with", () => {
  const readsBack = fc.property(fc.maxSafeNat(), (count) => readAmount(count.toLocaleString("en")) === count);
  fc.assert(readsBack, { seed: 10 });
});
