import { Bar, BarChart, BarStack, CartesianGrid, Tooltip, XAxis, YAxis } from "recharts";

import type { UsageGroup } from "@/api/schema";
import { Swatch } from "@/features/fields/chips";

import { type Measure, amountOf } from "./metrics";

const AXIS = { axisLine: false, tickLine: false, tick: { fill: "var(--color-muted)", fontSize: 11 } };
const LONGEST_LABEL = 16;

const shortened = (name: string) =>
  [...name].length > LONGEST_LABEL ? `${[...name].slice(0, LONGEST_LABEL - 1).join("")}…` : name;

interface ChartProps {
  title: string;
  groups: UsageGroup[];
  measure: Measure;
  /** Bars that lie, with every name beside its own. */
  lying: boolean;
}

export function Chart({ title, groups, measure, lying }: ChartProps) {
  const unit = measure.unit(Math.max(0, ...groups.map((group) => amountOf(measure, group))));
  const names = { type: "category", dataKey: "name", tickFormatter: shortened } as const;
  const amounts = {
    type: "number",
    allowDecimals: false,
    tickFormatter: (amount: number) => measure.format(amount * unit),
  } as const;
  return (
    <BarChart
      responsive
      aria-label={title}
      data={groups}
      layout={lying ? "vertical" : "horizontal"}
      barCategoryGap="18%"
      maxBarSize={lying ? 22 : 44}
      margin={{ top: 8, right: lying ? 20 : 4, bottom: 0, left: 0 }}
      className="size-full"
    >
      <CartesianGrid vertical={lying} horizontal={!lying} stroke="var(--color-line)" />
      <XAxis {...AXIS} {...(lying ? amounts : names)} minTickGap={28} />
      <YAxis {...AXIS} {...(lying ? { ...names, interval: 0 } : amounts)} width="auto" />
      <Tooltip
        isAnimationActive={false}
        cursor={{ fill: "var(--color-hover)" }}
        content={({ active, payload }) =>
          active && payload[0] && <Figures group={payload[0].payload} measure={measure} />
        }
      />
      <BarStack radius={lying ? [0, 3, 3, 0] : [3, 3, 0, 0]}>
        {measure.series.map(({ name, colour, of }) => (
          <Bar
            key={name}
            name={name}
            fill={colour}
            dataKey={(group: UsageGroup) => of(group) / unit}
            isAnimationActive={false}
          />
        ))}
      </BarStack>
    </BarChart>
  );
}

function Figures({ group, measure }: { group: UsageGroup; measure: Measure }) {
  return (
    <div role="status" className="floating min-w-44 space-y-1 px-3 py-2 text-xs tabular-nums">
      <p className="flex justify-between gap-4 font-medium">
        <span>{group.name}</span>
        <span>{measure.text(group)}</span>
      </p>
      {measure.series.length > 1 &&
        measure.series
          .filter(({ of }) => of(group) > 0)
          .map(({ name, colour, of }) => (
            <p key={name} className="flex items-center gap-1.5 text-soft">
              <Swatch color={colour} />
              <span className="flex-1">{name}</span>
              {measure.format(of(group))}
            </p>
          ))}
    </div>
  );
}
