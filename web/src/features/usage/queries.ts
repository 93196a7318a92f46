import { keepPreviousData } from "@tanstack/react-query";

import { liveQuery } from "@/api/cache";
import { api, body } from "@/api/client";
import type { Event } from "@/api/schema";
import { addDays, dayFromToday } from "@/lib/days";

import type { UsageSearch } from "./search";

export const DEFAULT_DAYS = 30;
export const RUNS_PER_PAGE = 100;

const timezone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;
const spends = ({ subject_type }: Event) => subject_type === "task" || subject_type === "price";
const changesWeek = (event: Event) => spends(event) || event.action === "status_changed";

/** Others' chats spend without an event that this person sees, so each visit reads again. */
const FRESH = { staleTime: 0, placeholderData: keepPreviousData };

/** Which runs count, as the API takes it. */
export function selection({
  days = DEFAULT_DAYS,
  from,
  to = dayFromToday(0),
  agent_id,
  project_id,
  user_id,
}: UsageSearch) {
  return { from: from ?? addDays(to, 1 - days), to, timezone: timezone(), agent_id, project_id, user_id };
}

export function usageQuery(search: UsageSearch) {
  const query = selection(search);
  const load = () => body(api.GET("/api/usage", { params: { query } }));
  return { ...liveQuery({ key: ["usage", "report", query], load, staleAfter: spends }), ...FRESH };
}

export function usageRunsQuery(search: UsageSearch, page: number) {
  const query = { ...selection(search), limit: RUNS_PER_PAGE, offset: page * RUNS_PER_PAGE };
  const load = () => body(api.GET("/api/usage/tasks", { params: { query } }));
  return { ...liveQuery({ key: ["usage", "runs", query], load, staleAfter: spends }), ...FRESH };
}

export function weekQuery(date?: string) {
  const query = { date, timezone: timezone() };
  const load = () => body(api.GET("/api/usage/week", { params: { query } }));
  return { ...liveQuery({ key: ["usage", "week", query], load, staleAfter: changesWeek }), ...FRESH };
}

export const pricesQuery = liveQuery({
  key: ["prices"],
  load: () => body(api.GET("/api/prices")),
  staleAfter: ({ subject_type }) => subject_type === "price",
});

export const budgetsQuery = liveQuery({
  key: ["budgets"],
  load: () => body(api.GET("/api/budgets")),
  staleAfter: (event, budgets) => event.subject_type === "budget" || (budgets.length > 0 && spends(event)),
});
