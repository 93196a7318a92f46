import { useQuery } from "@tanstack/react-query";
import type { ComponentProps } from "react";

import type { Issue } from "@/api/schema";
import { EditField } from "@/features/issues/field-menu";
import { FieldValue, useFields } from "@/features/issues/fields";
import { spending, workingTime } from "@/features/runs/facts";
import { issueRunsQuery } from "@/features/runs/queries";
import { t as runStrings } from "@/features/runs/strings";
import { formatCount, formatDuration } from "@/lib/format";
import { Button } from "@/ui/button";
import { Popover } from "@/ui/picker";

import { t } from "./strings";

const HEADING = "mb-1.5 px-2 text-xs font-medium text-muted";

function PropertyButton(props: ComponentProps<"button">) {
  return (
    <Button
      variant="ghost"
      {...props}
      className="max-lg:rounded-full max-lg:border lg:h-8 lg:w-full lg:text-ink"
    />
  );
}

/** A column in the rail, and a row of pills where there is no room for one. */
export function Properties({ issue }: { issue: Issue }) {
  return (
    <section aria-label={t.properties}>
      <h2 className={`${HEADING} max-lg:hidden`}>{t.properties}</h2>
      <div className="flex flex-wrap max-lg:gap-1.5">
        {useFields().map(({ field, action }) => (
          <Popover
            key={field}
            label={action}
            trigger={
              <PropertyButton>
                <FieldValue field={field} values={issue} />
              </PropertyButton>
            }
          >
            {(close) => <EditField issues={[issue]} field={field} onDone={close} />}
          </Popover>
        ))}
      </div>
    </section>
  );
}

export function Totals({ issue }: { issue: Issue }) {
  const runs = useQuery(issueRunsQuery(issue.id)).data;
  if (!runs?.length) return null;
  const spent = spending(runs);
  const classes = Object.entries(spent?.classes ?? {}) as [keyof typeof runStrings.tokenClasses, number][];
  return (
    <section aria-label={t.totals}>
      <h2 className={HEADING}>{t.totals}</h2>
      <dl className="px-2">
        <Total label={t.runs} value={String(runs.length)} />
        <Total label={t.time} value={formatDuration(workingTime(runs))} />
        {spent && <Total label={t.cost} value={spent.cost} />}
        {spent && <Total label={t.tokens} value={formatCount(spent.tokens)} />}
        {classes.map(([name, count]) => (
          <Total key={name} minor label={runStrings.tokenClasses[name]} value={formatCount(count)} />
        ))}
      </dl>
    </section>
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
