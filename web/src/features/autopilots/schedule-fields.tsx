import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CalendarClock } from "lucide-react";
import { useState } from "react";

import { useSettled } from "@/lib/hooks";
import { currentLanguage } from "@/lib/preferences";
import { Button } from "@/ui/button";
import { Field, Input } from "@/ui/form";
import { Select } from "@/ui/picker";
import { ErrorNote } from "@/ui/states";

import { REPEATS, type Schedule, fromCron, toCron } from "./cron";
import { schedulePreviewQuery } from "./queries";
import { t } from "./strings";

const WEEK = [1, 2, 3, 4, 5, 6, 0];

export const localZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

const twoDigits = (part: number) => String(part).padStart(2, "0");
const timeOf = ({ hour, minute }: Schedule) => `${twoDigits(hour)}:${twoDigits(minute)}`;
/** January 2023 began on a Sunday. */
const dayName = (day: number, weekday: "short" | "long") =>
  new Date(2023, 0, 1 + day).toLocaleDateString(currentLanguage(), { weekday });

/** In the reader's language, if the plain controls can make it. The server's sentence is English. */
export function describeSchedule(cron: string, zone: string): string | undefined {
  const schedule = fromCron(cron);
  const { repeat, minute, days, date } = schedule;
  if (repeat === "custom") return undefined;
  const names = WEEK.filter((day) => days.includes(day)).map((day) => dayName(day, "long"));
  const parts = {
    time: timeOf(schedule),
    minute,
    date,
    days: new Intl.ListFormat(currentLanguage()).format(names),
  };
  return t.within(t.sentences[repeat](parts), zone.replaceAll("_", " "));
}

export function formatFiringTime(instant: string, timeZone?: string): string {
  const parts = {
    weekday: "short",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
  } as const;
  return new Date(instant).toLocaleString(currentLanguage(), { ...parts, hourCycle: "h23", timeZone });
}

interface ScheduleFieldsProps {
  cron: string;
  zone: string;
  onChange: (changes: { cron_expression?: string; timezone?: string }) => void;
}

export function ScheduleFields({ cron, zone, onChange }: ScheduleFieldsProps) {
  const [schedule, setSchedule] = useState(() => fromCron(cron));
  const { repeat, days } = schedule;
  function set(changes: Partial<Schedule>) {
    const next = { ...schedule, custom: cron, ...changes };
    setSchedule(next);
    onChange({ cron_expression: toCron(next) });
  }
  function setTime(text: string) {
    const [hour, minute] = text.split(":").map(Number);
    if (text) set({ hour, minute });
  }
  const numbers = (field: "minute" | "date", values: number[], label: (value: number) => string) => (
    <Field label={t[field]}>
      <Select
        label={t[field]}
        options={values.map((value) => ({ value: String(value), label: label(value) }))}
        value={String(schedule[field])}
        onPick={(value) => set({ [field]: Number(value) })}
      />
    </Field>
  );
  const zones = [...new Set([localZone(), zone, "UTC", ...Intl.supportedValuesOf("timeZone")])];

  return (
    <>
      <div className="grid grid-cols-2 gap-4 md:auto-cols-fr md:grid-flow-col md:grid-cols-none">
        <Field label={t.repeat}>
          <Select
            label={t.repeat}
            options={REPEATS.map((value) => ({ value, label: t.repeats[value] }))}
            value={repeat}
            onPick={(repeat) => set({ repeat })}
          />
        </Field>
        {repeat === "monthly" &&
          numbers(
            "date",
            Array.from({ length: 31 }, (_, day) => day + 1),
            t.dayOfMonth,
          )}
        {repeat === "hourly" ? (
          numbers("minute", [...Array(60).keys()], (minute) => `:${twoDigits(minute)}`)
        ) : repeat === "custom" ? (
          <Field key="cron" label={t.cron}>
            <Input
              required
              className="font-mono text-xs/5"
              value={schedule.custom}
              onValue={(custom) => set({ custom })}
            />
          </Field>
        ) : (
          <Field key="time" label={t.time}>
            <Input required type="time" className="h-8.5" defaultValue={timeOf(schedule)} onValue={setTime} />
          </Field>
        )}
        <Field label={t.zone}>
          <Select
            label={t.zone}
            options={zones.map((value) => ({ value, label: value.replaceAll("_", " ") }))}
            value={zone}
            onPick={(timezone) => onChange({ timezone })}
          />
        </Field>
      </div>
      {repeat === "weekly" && (
        <div role="group" aria-label={t.days} className="flex flex-wrap gap-1.5">
          {WEEK.map((day) => {
            const toggled = days.includes(day) ? days.filter((other) => other !== day) : [...days, day];
            return (
              <Button
                key={day}
                variant="pill"
                aria-pressed={days.includes(day)}
                onClick={() => toggled.length > 0 && set({ days: toggled })}
              >
                {dayName(day, "short")}
              </Button>
            );
          })}
        </div>
      )}
      <Preview cron={cron} zone={zone} />
    </>
  );
}

function Preview({ cron, zone }: { cron: string; zone: string }) {
  const { data, error } = useQuery({
    ...schedulePreviewQuery(useSettled(cron), zone),
    placeholderData: keepPreviousData,
  });
  if (error) return <ErrorNote error={error} />;
  return (
    <div role="status" className="flex min-h-14 gap-2.5 rounded-lg bg-hover px-3 py-2.5">
      <CalendarClock className="mt-0.5 text-muted" />
      <div className="min-w-0">
        <p className="font-medium">{describeSchedule(cron, zone) ?? data?.sentence}</p>
        <ul aria-label={t.nextTimes} className="flex flex-wrap gap-x-4 text-xs/5 text-soft tabular-nums">
          {data?.next_times.slice(0, 3).map((instant) => (
            <li key={instant}>{formatFiringTime(instant, zone)}</li>
          ))}
        </ul>
      </div>
    </div>
  );
}
