import { type Query, QueryClient, type QueryKey, hashKey, queryOptions } from "@tanstack/react-query";

import { ApiError } from "./client";
import { cancelReread, rereadSoon } from "./rereads";
import type { Event } from "./schema";

/** Nothing goes stale with time: events keep the cache true. */
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: Infinity,
      networkMode: "always",
      retry: (failures, error) => failures < 2 && !(error instanceof ApiError && isRefusal(error)),
    },
    mutations: { networkMode: "always" },
  },
});

function isRefusal({ status }: ApiError) {
  return status >= 400 && status < 500;
}

/** How a query follows the event log. */
interface Rules<T> {
  /** Folds in the object that an event carries. It may see an event that its data already holds. */
  patch?: (data: T, event: Event) => T;
  /** For what events do not carry: whether to read the query again. */
  staleAfter?: (event: Event, data: T) => boolean;
}

export function liveQuery<T>({ key, load, ...rules }: { key: QueryKey; load: () => Promise<T> } & Rules<T>) {
  return queryOptions({
    queryKey: key,
    meta: { rules },
    queryFn: async () => {
      const query: Query = queryClient.getQueryCache().get(hashKey(key))!;
      cancelReread(query);
      const [data, missed] = await withMissedEvents(load);
      return fold(query, data, missed, rules);
    },
  });
}

const requestsInFlight = new Set<Event[]>();

/** A reply may or may not hold the events that arrived while it travelled, so the caller replays them. */
export async function withMissedEvents<T>(load: () => Promise<T>): Promise<[T, Event[]]> {
  const missed: Event[] = [];
  requestsInFlight.add(missed);
  try {
    return [await load(), missed];
  } finally {
    requestsInFlight.delete(missed);
  }
}

export function applyEvents(events: Event[]) {
  for (const missed of requestsInFlight) missed.push(...events);
  for (const query of queryClient.getQueryCache().getAll()) patchQuery(query, events);
  // Someone's imported work has become theirs all at once, with no event for each piece.
  if (events.some(({ action }) => action === "work_claimed")) void queryClient.invalidateQueries();
}

function patchQuery(query: Query, events: Event[]) {
  const rules = query.meta?.rules as Rules<unknown> | undefined;
  if (!rules || query.state.data === undefined) return;
  const data = fold(query, query.state.data, events, rules);
  // `setQueryData` would also forget that the query is due to be read again.
  if (data !== query.state.data) query.setState({ data });
}

function fold<T>(query: Query, data: T, events: Event[], { patch, staleAfter }: Rules<T>): T {
  const patched = patch ? events.reduce((sofar, event) => patch(sofar, event), data) : data;
  if (staleAfter && events.some((event) => staleAfter(event, patched)))
    rereadSoon(query, () => void queryClient.invalidateQueries({ queryKey: query.queryKey, exact: true }));
  return patched;
}

/** For a change whose event carries no subject: resolves once the query holds it. */
export function reread({ queryKey }: { queryKey: QueryKey }): Promise<void> {
  return queryClient.refetchQueries({ queryKey, exact: true });
}

/** Replaces the item that has `id`, appends it if it is new, or removes it if `item` is absent. */
export function put<T extends { id: string }>(items: T[], id: string, item: T | null | undefined): T[] {
  const index = items.findIndex((other) => other.id === id);
  if (index < 0) return item ? [...items, item] : items;
  return item ? items.with(index, item) : items.toSpliced(index, 1);
}
