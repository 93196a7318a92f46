import { useQuery } from "@tanstack/react-query";

import type { Issue } from "@/api/schema";
import { spending, workingTime } from "@/features/runs/facts";
import { issueRunsQuery } from "@/features/runs/queries";
import { t as runStrings } from "@/features/runs/strings";
import { formatCount, formatDuration } from "@/lib/format";

import { RailSection } from "./rail-section";
import { t } from "./strings";

export function Totals({ issue }: { issue: Issue }) {
  const runs = useQuery(issueRunsQuery(issue.id)).data;
  if (!runs?.length) return null;
  const spent = spending(runs);
  const classes = Object.entries(spent?.classes ?? {}) as [keyof typeof runStrings.tokenClasses, number][];
  return (
    <RailSection title={t.totals}>
      <dl className="px-2">
        <Total label={t.runs} value={String(runs.length)} />
        <Total label={t.time} value={formatDuration(workingTime(runs))} />
        {spent && <Total label={t.cost} value={spent.cost} />}
        {spent && <Total label={t.tokens} value={formatCount(spent.tokens)} />}
        {classes.map(([name, count]) => (
          <Total key={name} minor label={runStrings.tokenClasses[name]} value={formatCount(count)} />
        ))}
      </dl>
    </RailSection>
  );
}

function Total({ label, value, minor }: { label: string; value: string; minor?: boolean }) {
  return (
    <div className={`flex items-center justify-between ${minor ? "h-5 pl-3 text-xs text-muted" : "h-7"}`}>
      <dt className={minor ? undefined : "text-soft"}>{label}</dt>
      <dd className="tabular-nums">{value}</dd>
    </div>
  );
}
