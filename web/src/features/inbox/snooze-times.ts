import { currentLanguage } from "@/lib/preferences";

const HOUR_MS = 3_600_000;
const MORNING_HOUR = 9;

export type Snooze = keyof ReturnType<typeof snoozeTimes>;

/** When each choice ends, by the person's own clock. */
export function snoozeTimes(now: Date) {
  const morning = (days: number) =>
    new Date(now.getFullYear(), now.getMonth(), now.getDate() + days, MORNING_HOUR).toISOString();
  const hours = (count: number) => new Date(now.getTime() + count * HOUR_MS).toISOString();
  const daysToMonday = (8 - now.getDay()) % 7 || 7;
  return { hour: hours(1), later: hours(4), tomorrow: morning(1), nextWeek: morning(daysToMonday) };
}

export function formatReturn(instant: string): string {
  const parts = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" } as const;
  return new Date(instant).toLocaleString(currentLanguage(), parts);
}
