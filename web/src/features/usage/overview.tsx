import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { ChartColumn, CircleHelp } from "lucide-react";
import { Suspense, lazy } from "react";

import type { UsageGroup, UsageReport, UsageTotals } from "@/api/schema";
import { Swatch } from "@/features/fields/chips";
import { ActorAvatar } from "@/features/workspace/actor";
import { formatCount, formatDay } from "@/lib/format";
import { Segments } from "@/ui/segmented";
import { Callout, Empty, Loaded, Loading } from "@/ui/states";

import { BudgetAlerts } from "./budgets";
import { Figures } from "./figures";
import { amountOf, measureOf } from "./metrics";
import { usageQuery } from "./queries";
import { Failures, Ranking } from "./ranking";
import { DIMENSIONS, type Dimension, type UsageSearch } from "./search";
import { t } from "./strings";

const Chart = lazy(async () => ({ default: (await import("./chart")).Chart }));

const MOST_BARS = 10;
const FILTERS = { agent: "agent_id", project: "project_id", person: "user_id", model: undefined } as const;

function groupsOf(report: UsageReport, by: Dimension): UsageGroup[] {
  return report[`by_${by}`].map((group) => {
    if (by === "day") return { ...group, name: formatDay(group.name) };
    return by === "project" && !group.id ? { ...group, name: t.noProject } : group;
  });
}

export function Overview({ search }: { search: UsageSearch }) {
  return (
    <>
      <BudgetAlerts />
      <Loaded query={useQuery(usageQuery(search))}>
        {(report) =>
          report.total.task_count === 0 ? (
            <Empty icon={ChartColumn} title={t.none} hint={t.noneHint} />
          ) : (
            <Report report={report} search={search} />
          )
        }
      </Loaded>
    </>
  );
}

function Report({ report, search }: { report: UsageReport; search: UsageSearch }) {
  const navigate = useNavigate({ from: "/usage/{-$tab}" });
  const set = (changes: UsageSearch) =>
    void navigate({ search: { ...search, ...changes }, replace: true, resetScroll: false });
  const { metric = "cost", by = "day" } = search;
  const measure = measureOf(metric);
  const largestFirst = (a: UsageGroup, b: UsageGroup) => amountOf(measure, b) - amountOf(measure, a);
  const groups = groupsOf(report, by).filter((group) => by === "day" || amountOf(measure, group) > 0);
  const title = t.chartTitle(t.metrics[metric], t.dimensions[by]);

  return (
    <>
      <Figures totals={report.total} chosen={metric} onChoose={(chosen) => set({ metric: chosen })} />
      <Unknowns totals={report.total} />
      <section aria-label={title} className="card space-y-3 p-4">
        <div className="flex flex-wrap items-center justify-between gap-2">
          <h2 className="font-semibold">{title}</h2>
          <Segments
            label={t.groupBy}
            options={DIMENSIONS.map((value) => ({ value, label: t.dimensions[value] }))}
            value={by}
            onPick={(picked) => set({ by: picked })}
          />
        </div>
        <div className="h-64">
          <Suspense fallback={<Loading />}>
            <Chart
              {...{ title, measure }}
              lying={by !== "day"}
              groups={by === "day" ? groups : groups.toSorted(largestFirst).slice(0, MOST_BARS)}
            />
          </Suspense>
        </div>
        <p className="flex min-h-4 flex-wrap justify-center gap-x-4 text-xs text-muted">
          {measure.series.map(({ name, colour }) => (
            <span key={name} className="flex items-center gap-1.5">
              <Swatch color={colour} />
              {name}
            </span>
          ))}
          {by !== "day" && groups.length > MOST_BARS && <span>{t.largest(MOST_BARS, groups.length)}</span>}
        </p>
      </section>
      <div className="grid gap-3 md:grid-cols-2">
        {(["agent", "project", "model", "person"] as const).map((dimension) => (
          <Ranking
            key={dimension}
            title={t.rankings[dimension]}
            ranks={groupsOf(report, dimension).map((group) => {
              const filter = FILTERS[dimension];
              const type = dimension === "agent" ? "agent" : dimension === "person" && "member";
              return {
                name: group.name,
                icon: type && <ActorAvatar type={type} id={group.id} />,
                amount: amountOf(measure, group),
                text: measure.text(group),
                link:
                  filter && group.id
                    ? { to: "/usage/{-$tab}", search: { ...search, [filter]: group.id } }
                    : undefined,
              };
            })}
          />
        ))}
      </div>
      {report.failures.length > 0 && <Failures failures={report.failures} />}
    </>
  );
}

/** What no sum of money on the page holds. */
function Unknowns({
  totals: { unpriced_tokens: tokens, unreported_task_count: runs },
}: {
  totals: UsageTotals;
}) {
  if (tokens + runs === 0) return null;
  return (
    <Callout tone="neutral" icon={CircleHelp} title={t.partlyUnknown}>
      <p>
        {runs > 0 && `${t.unreported(runs)} `}
        {tokens > 0 && (
          <>
            {t.unpriced(formatCount(tokens))}{" "}
            <Link to="/usage/{-$tab}" params={{ tab: "prices" }} className="text-link-inline">
              {t.addPrice}
            </Link>
          </>
        )}
      </p>
    </Callout>
  );
}
