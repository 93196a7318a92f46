import type { Run } from "@/api/schema";
import { TICKS_PER_CENT, formatCost } from "@/lib/format";

import { t } from "./strings";

export function isActive({ status }: Run): boolean {
  return status === "queued" || status === "dispatched" || status === "running";
}

export function endedEarly({ status }: Run): boolean {
  return status === "failed" || status === "cancelled";
}

export function newestFirst(a: Run, b: Run): number {
  return b.created_at.localeCompare(a.created_at);
}

/** What some runs used. It is absent if none reported any. */
export function spending(runs: Run[]) {
  const usage = runs.flatMap((run) => run.usage);
  if (usage.length === 0) return undefined;
  const sum = (field: `${"input" | "output" | "cache_read" | "cache_write"}_tokens` | "cost_usd_ticks") =>
    usage.reduce((total, model) => total + (model[field] ?? 0), 0);
  const classes = {
    input: sum("input_tokens"),
    output: sum("output_tokens"),
    cacheRead: sum("cache_read_tokens"),
    cacheWrite: sum("cache_write_tokens"),
  };
  const priced = usage.filter((model) => typeof model.cost_usd_ticks === "number").length;
  const ticks = sum("cost_usd_ticks");
  const unknown = runs.every(isActive) ? t.costPending : t.costUnknown;
  const partial = ticks < TICKS_PER_CENT ? unknown : t.atLeast(formatCost(ticks));
  return {
    classes,
    tokens: Object.values(classes).reduce((total, count) => total + count),
    cost: priced === usage.length ? formatCost(ticks) : partial,
  };
}

/** The time that finished runs spent working, in milliseconds. */
export function workingTime(runs: Run[]): number {
  return runs.reduce(
    (total, { started_at: from, completed_at: to }) =>
      total + (from && to ? Date.parse(to) - Date.parse(from) : 0),
    0,
  );
}
