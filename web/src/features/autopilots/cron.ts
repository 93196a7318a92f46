export const REPEATS = ["hourly", "daily", "weekdays", "weekly", "monthly", "custom"] as const;
export type Repeat = (typeof REPEATS)[number];

/** What the controls hold. Each repeat reads only the parts that it needs. */
export interface Schedule {
  repeat: Repeat;
  hour: number;
  minute: number;
  /** From Sunday, which is 0. */
  days: number[];
  date: number;
  custom: string;
}

export function toCron({ repeat, hour, minute, days, date, custom }: Schedule): string {
  return {
    hourly: `${minute} * * * *`,
    daily: `${minute} ${hour} * * *`,
    weekdays: `${minute} ${hour} * * 1-5`,
    weekly: `${minute} ${hour} * * ${days.toSorted().join(",")}`,
    monthly: `${minute} ${hour} ${date} * *`,
    custom,
  }[repeat];
}

const PLAIN = /^([1-5]?\d) (\*|1?\d|2[0-3]) (\*|[1-9]|[12]\d|3[01]) \* (\*|1-5|[0-6](?:,[0-6])*)$/;

/** An expression that the plain controls cannot give back exactly stays `custom`. */
export function fromCron(cron: string): Schedule {
  const custom: Schedule = { repeat: "custom", hour: 9, minute: 0, days: [1], date: 1, custom: cron };
  const [, minute, hour, date, days] = PLAIN.exec(cron) ?? [];
  if (!days) return custom;
  const parts = {
    ...custom,
    minute: Number(minute),
    hour: hour === "*" ? custom.hour : Number(hour),
    date: Number(date) || custom.date,
    days: /[*-]/.test(days) ? custom.days : days.split(",").map(Number),
  };
  return REPEATS.map((repeat) => ({ ...parts, repeat })).find((schedule) => toCron(schedule) === cron)!;
}
