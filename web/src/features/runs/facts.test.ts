import { expect, test } from "vitest";

import type { ModelUsage, Run } from "@/api/schema";

import { spending } from "./facts";

const runCosting = (cost_usd_ticks?: number, cost_source = cost_usd_ticks ? "reported" : "unknown") =>
  ({ usage: [{ input_tokens: 5, cost_usd_ticks, cost_source } as ModelUsage] }) as Run;

const costing = (...ticks: (number | undefined)[]) => spending(ticks.map((cost) => runCosting(cost)))?.cost;

test("a sum that holds an estimate says so", () => {
  const runs = [runCosting(4_200_000_000), runCosting(10_000_000_000, "estimated")];
  expect(spending(runs)).toMatchObject({ cost: "~$1.42", source: "Reported, Estimated" });
});

test("a cost that is unknown, partly known or tiny never reads $0.00", () => {
  expect(costing()).toBeUndefined();
  expect(costing(undefined)).toBe("Cost unknown");
  expect(costing(4_200_000_000, undefined)).toBe("At least $0.42");
  expect(costing(1000, undefined)).toBe("Cost unknown");
  expect(costing(1000)).toBe("<$0.01");
  expect(costing(4_200_000_000, 10_000_000_000)).toBe("$1.42");
});
