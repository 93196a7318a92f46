import fc from "fast-check";
import { expect, test } from "vitest";

import { REPEATS, fromCron, toCron } from "./cron";

test("what the plain controls make is read back as the same controls", () => {
  const schedule = fc.record({
    repeat: fc.constantFrom(...REPEATS.filter((repeat) => repeat !== "custom")),
    hour: fc.nat(23),
    minute: fc.nat(59),
    days: fc.uniqueArray(fc.nat(6), { minLength: 1 }),
    date: fc.integer({ min: 1, max: 31 }),
    custom: fc.constant(""),
  });
  fc.assert(
    fc.property(schedule, (made) => {
      const read = fromCron(toCron(made));
      expect([read.repeat, toCron(read)]).toEqual([made.repeat, toCron(made)]);
    }),
    { seed: 1 },
  );
});

test.each([
  "*/15 * * * *",
  "0 * * * 1",
  "0 9 1 * 1",
  "0 9 * 6 *",
  "0 9 * * MON",
  "0 24 * * *",
  "0 9 * * 5,1",
  "",
])("%j is left as it was written", (cron) =>
  expect(fromCron(cron)).toMatchObject({ repeat: "custom", custom: cron }),
);
