import { useQuery } from "@tanstack/react-query";
import { CalendarClock, CalendarDays } from "lucide-react";
import { type ComponentProps, useState } from "react";

import type { Issue } from "@/api/schema";
import { editIssue } from "@/features/issues/edits";
import { EditField, FIELDS, FieldValue } from "@/features/issues/fields";
import { t as issues } from "@/features/issues/strings";
import { spending, workingTime } from "@/features/runs/facts";
import { issueRunsQuery } from "@/features/runs/queries";
import { t as runStrings } from "@/features/runs/strings";
import { formatCount, formatDate, formatDuration } from "@/lib/format";
import { Button } from "@/ui/button";
import { Form, Input } from "@/ui/form";
import { Popover } from "@/ui/picker";
import { t as ui } from "@/ui/strings";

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
        {FIELDS.map(({ field }) => (
          <Popover
            key={field}
            label={issues.change[field]}
            trigger={
              <PropertyButton>
                <FieldValue field={field} values={issue} />
              </PropertyButton>
            }
          >
            {(close) => <EditField issue={issue} field={field} onDone={close} />}
          </Popover>
        ))}
        <DateProperty issue={issue} field="start_date" />
        <DateProperty issue={issue} field="due_date" />
      </div>
    </section>
  );
}

interface DateProps {
  issue: Issue;
  field: "start_date" | "due_date";
}

function DateProperty({ issue, field }: DateProps) {
  const date = issue[field];
  const [Icon, phrase] = field === "due_date" ? [CalendarClock, t.due] : [CalendarDays, t.starts];
  return (
    <Popover
      label={t.dates[field]}
      trigger={
        <PropertyButton>
          <Icon className="mx-0.5 text-muted" />
          {date ? phrase(formatDate(date)) : <span className="text-muted">{t.dates[field]}</span>}
        </PropertyButton>
      }
    >
      {(close) => <DateForm issue={issue} field={field} onDone={close} />}
    </Popover>
  );
}

function DateForm({ issue, field, onDone }: DateProps & { onDone: () => void }) {
  const [date, setDate] = useState(issue[field] ?? "");
  function save(value: string) {
    onDone();
    return editIssue(issue, { [field]: value || null });
  }
  return (
    <div className="relative p-3">
      <Form action={ui.save} submit={() => save(date)}>
        <Input type="date" aria-label={t.dates[field]} value={date} onValue={setDate} />
      </Form>
      {issue[field] && (
        <Button variant="ghost" className="absolute bottom-3" onClick={() => void save("")}>
          {t.clear}
        </Button>
      )}
    </div>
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
