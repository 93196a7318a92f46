import type { UsageTotals } from "@/api/schema";
import { costText } from "@/features/runs/facts";
import { t as runs } from "@/features/runs/strings";
import { TICKS_PER_CENT, formatCost, formatCount, formatDuration } from "@/lib/format";

import type { Metric } from "./search";
import { t } from "./strings";

const tokensOf = (totals: UsageTotals) =>
  totals.input_tokens + totals.output_tokens + totals.cache_read_tokens + totals.cache_write_tokens;

export function costOf(totals: UsageTotals): string {
  const incomplete = totals.unpriced_tokens > 0 || totals.unreported_task_count > 0;
  return costText({ ticks: totals.cost_usd_ticks, estimated: totals.estimated_usd_ticks > 0, incomplete });
}

/** Being stopped by a person is no verdict on the agent. */
export function successRate({
  completed_task_count: completed,
  failed_task_count: failed,
}: UsageTotals): string {
  return completed + failed > 0 ? `${Math.round((100 * completed) / (completed + failed))}%` : "–";
}

export interface Series {
  name: string;
  colour: string;
  of: (totals: UsageTotals) => number;
}

export interface Measure {
  /** They add up to the whole. */
  series: Series[];
  format: (amount: number) => string;
  /** The whole, with what is uncertain about it. */
  text: (totals: UsageTotals) => string;
  /** Axes are in this many of the amounts, so that their marks fall on round figures. */
  unit: (largest: number) => number;
}

const seconds = (amount: number) => formatDuration(amount * 1000);
const series = (name: string, colour: string, of: Series["of"]) => ({ name, colour, of });

export function measureOf(metric: Metric): Measure {
  const { input, output, cacheRead, cacheWrite } = runs.tokenClasses;
  switch (metric) {
    case "cost":
      return {
        series: [
          series(
            runs.costSources.reported,
            "var(--color-accent)",
            (all) => all.cost_usd_ticks - all.estimated_usd_ticks,
          ),
          series(runs.costSources.estimated, "var(--color-chart-pale)", (all) => all.estimated_usd_ticks),
        ],
        format: formatCost,
        text: costOf,
        unit: () => TICKS_PER_CENT,
      };
    case "tokens":
      return {
        series: [
          series(input, "var(--color-accent)", (all) => all.input_tokens),
          series(output, "var(--color-chart-teal)", (all) => all.output_tokens),
          series(cacheWrite, "var(--color-progress)", (all) => all.cache_write_tokens),
          series(cacheRead, "var(--color-chart-pale)", (all) => all.cache_read_tokens),
        ],
        format: formatCount,
        text: (all) =>
          tokensOf(all) === 0 && all.unreported_task_count > 0 ? "–" : formatCount(tokensOf(all)),
        unit: () => 1,
      };
    case "time":
      return {
        series: [series(t.metrics.time, "var(--color-accent)", (all) => all.seconds)],
        format: seconds,
        text: (all) => seconds(all.seconds),
        unit: (largest) => (largest >= 3 * 3600 ? 3600 : largest >= 3 * 60 ? 60 : 1),
      };
    case "runs":
      return {
        series: [
          series(runs.statuses.completed, "var(--color-accent)", (all) => all.completed_task_count),
          series(runs.statuses.failed, "var(--color-danger)", (all) => all.failed_task_count),
          series(
            t.otherRuns,
            "var(--color-line-strong)",
            (all) => all.task_count - all.completed_task_count - all.failed_task_count,
          ),
        ],
        format: formatCount,
        text: (all) => all.task_count.toLocaleString("en"),
        unit: () => 1,
      };
  }
}

export const amountOf = ({ series }: Measure, totals: UsageTotals) =>
  series.reduce((sum, { of }) => sum + of(totals), 0);
