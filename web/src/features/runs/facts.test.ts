import { expect, test } from "vitest";

import type { ModelUsage, Run } from "@/api/schema";

import { spending } from "./facts";

const costing = (...ticks: (number | undefined)[]) =>
  spending(
    ticks.map((cost_usd_ticks) => ({ usage: [{ input_tokens: 5, cost_usd_ticks } as ModelUsage] }) as Run),
  )?.cost;

test("a cost that is unknown, partly known or tiny never reads $0.00", () => {
  expect(costing()).toBeUndefined();
  expect(costing(undefined)).toBe("Cost unknown");
  expect(costing(4_200_000_000, undefined)).toBe("At least $0.42");
  expect(costing(1000, undefined)).toBe("Cost unknown");
  expect(costing(1000)).toBe("<$0.01");
  expect(costing(4_200_000_000, 10_000_000_000)).toBe("$1.42");
});
