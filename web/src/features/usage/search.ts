export const METRICS = ["cost", "tokens", "time", "runs"] as const;
export const DIMENSIONS = ["day", "agent", "project", "model", "person"] as const;

export type Metric = (typeof METRICS)[number];
export type Dimension = (typeof DIMENSIONS)[number];

export interface UsageSearch {
  /** The last so many days, where no `from` is given. */
  days?: number;
  from?: string;
  to?: string;
  agent_id?: string;
  project_id?: string;
  user_id?: string;
  metric?: Metric;
  by?: Dimension;
  /** Any day of the week to report on. */
  week?: string;
}

const text = (value: unknown) => (typeof value === "string" && value ? value : undefined);
const day = (value: unknown) =>
  /^\d{4}-\d\d-\d\d$/.test(String(value)) && Date.parse(String(value)) ? String(value) : undefined;

export function parseUsageSearch(search: Record<string, unknown>): UsageSearch {
  return {
    days: [7, 90, 365].find((days) => days === search.days),
    from: day(search.from),
    to: day(search.to),
    agent_id: text(search.agent_id),
    project_id: text(search.project_id),
    user_id: text(search.user_id),
    metric: METRICS.find((metric) => metric === search.metric),
    by: DIMENSIONS.find((dimension) => dimension === search.by),
    week: day(search.week),
  };
}
