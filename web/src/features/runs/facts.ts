import type { Issue, Run } from "@/api/schema";
import { TICKS_PER_CENT, formatCost } from "@/lib/format";

import { t } from "./strings";

export function isQueued({ status }: Run): boolean {
  return status === "queued" || status === "waiting_local_directory";
}

/** A machine has it. */
export function isWorking({ status }: Run): boolean {
  return status === "dispatched" || status === "running";
}

export function isActive(run: Run): boolean {
  return isQueued(run) || isWorking(run);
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
  const sources = [...new Set(usage.map(({ cost_source }) => cost_source))];
  const incomplete = sources.includes("unknown");
  const cost = { ticks: sum("cost_usd_ticks"), estimated: sources.includes("estimated"), incomplete };
  return {
    classes,
    tokens: Object.values(classes).reduce((total, count) => total + count),
    cost: costText(cost, runs.every(isActive) ? t.costPending : t.costUnknown),
    /** Where the cost comes from. */
    source: sources.map((source) => t.costSources[source]).join(", "),
  };
}

/** A sum of money that shows whether it is estimated, and whether part of what was spent is missing from it. */
export function costText(
  cost: { ticks: number; estimated: boolean; incomplete: boolean },
  unknown = t.costUnknown,
) {
  const { ticks, estimated, incomplete } = cost;
  if (ticks < TICKS_PER_CENT) return incomplete ? unknown : formatCost(ticks);
  const amount = `${estimated ? "~" : ""}${formatCost(ticks)}`;
  return incomplete ? t.atLeast(amount) : amount;
}

/** Absent if none of the issue's runs has a known cost. */
export function issueCost({ cost_usd_ticks: ticks, cost_is_estimate: estimated }: Issue): string | undefined {
  return typeof ticks === "number" ? costText({ ticks, estimated, incomplete: false }) : undefined;
}

/** The time that finished runs spent working, in milliseconds. */
export function workingTime(runs: Run[]): number {
  return runs.reduce(
    (total, { started_at: from, completed_at: to }) =>
      total + (from && to ? Date.parse(to) - Date.parse(from) : 0),
    0,
  );
}
