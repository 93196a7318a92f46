import type { ReactNode } from "react";

import type { UsageTotals } from "@/api/schema";
import { formatCost, formatCount } from "@/lib/format";

import { amountOf, measureOf, successRate } from "./metrics";
import { METRICS, type Metric } from "./search";
import { t } from "./strings";

function noteOn(metric: Metric, totals: UsageTotals): string {
  const { estimated_usd_ticks: estimated, cost_usd_ticks: cost, task_count: runs } = totals;
  if (runs === 0) return "";
  if (metric === "tokens")
    return totals.output_tokens > 0 ? t.outputTokens(formatCount(totals.output_tokens)) : "";
  if (metric === "time") return t.perRun(measureOf("time").format(totals.seconds / runs));
  if (metric === "runs") return t.succeeded(successRate(totals));
  return estimated > 0 ? t.estimatedPart(formatCost(estimated)) : cost > 0 ? t.asReported : "";
}

function change(metric: Metric, now: UsageTotals, before: UsageTotals): string {
  const [is, was] = [now, before].map((totals) => amountOf(measureOf(metric), totals)) as [number, number];
  const percent = Math.round((100 * (is - was)) / was);
  return was > 0 ? t.againstLastWeek(`${percent < 0 ? "−" : "+"}${Math.abs(percent)}%`) : noteOn(metric, now);
}

interface FiguresProps {
  totals: UsageTotals;
  /** The week before, to compare with. */
  previous?: UsageTotals;
  /** With these, each figure is a button that has the chart show it. */
  chosen?: Metric;
  onChoose?: (metric: Metric) => void;
}

export function Figures({ totals, previous, chosen, onChoose }: FiguresProps) {
  return (
    <div className="grid grid-cols-2 gap-3 lg:grid-cols-4">
      {METRICS.map((metric) => (
        <Figure key={metric} pressed={metric === chosen} onClick={onChoose && (() => onChoose(metric))}>
          <span className="text-xs text-muted">{t.metrics[metric]}</span>{" "}
          <span className="text-lg font-semibold tabular-nums md:text-xl">
            {measureOf(metric).text(totals)}
          </span>{" "}
          <span className="min-h-4 text-xs text-muted">
            {previous ? change(metric, totals, previous) : noteOn(metric, totals)}
          </span>
        </Figure>
      ))}
    </div>
  );
}

function Figure({
  pressed,
  onClick,
  children,
}: {
  pressed: boolean;
  onClick?: () => void;
  children: ReactNode;
}) {
  const look = "card flex min-w-0 flex-col gap-0.5 px-3.5 py-3 text-left";
  if (!onClick) return <p className={look}>{children}</p>;
  return (
    <button
      type="button"
      aria-pressed={pressed}
      onClick={onClick}
      className={`${look} hover:border-line-strong aria-pressed:border-accent`}
    >
      {children}
    </button>
  );
}
