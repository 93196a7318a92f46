import { queryOptions } from "@tanstack/react-query";

import { liveQuery, queryClient } from "@/api/cache";
import { api, body, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Event, FiringList } from "@/api/schema";

const PAGE = 25;

const isAbout = (id: string) => (event: Event) => event.subject_id === id;

export const autopilotsQuery = liveQuery({
  key: ["autopilots"],
  load: async () => (await body(api.GET("/api/autopilots"))).autopilots,
  staleAfter: (event) => event.subject_type === "autopilot",
});

export function autopilotQuery(id: string) {
  return liveQuery({
    key: ["autopilots", id],
    load: () => body(api.GET("/api/autopilots/{id}", byId(id))),
    staleAfter: isAbout(id),
  });
}

export function firingsQuery(id: string, pages: number) {
  const read = (page: number) =>
    body(
      api.GET("/api/autopilots/{id}/runs", {
        params: { path: { id }, query: { limit: PAGE, offset: page * PAGE } },
      }),
    );
  return liveQuery<FiringList>({
    key: ["autopilots", id, "firings", pages],
    async load() {
      const lists = await Promise.all(Array.from({ length: pages }, (_, page) => read(page)));
      // A firing that comes while they are read pushes another onto two pages.
      const unique = new Map(lists.flatMap(({ runs }) => runs).map((firing) => [firing.id, firing]));
      return { runs: [...unique.values()], total: lists[0]!.total };
    },
    staleAfter: isAbout(id),
  });
}

export function deliveriesQuery(id: string) {
  return liveQuery({
    key: ["autopilots", id, "deliveries"],
    load: async () => (await body(api.GET("/api/autopilots/{id}/deliveries", byId(id)))).deliveries,
    staleAfter: isAbout(id),
  });
}

export const templatesQuery = queryOptions({
  queryKey: ["autopilot-templates"],
  queryFn: () => body(api.GET("/api/autopilot-templates")),
});

export function schedulePreviewQuery(cron_expression: string, timezone: string) {
  return queryOptions({
    queryKey: ["schedule-preview", cron_expression, timezone],
    queryFn: () =>
      body(api.GET("/api/schedule-preview", { params: { query: { cron_expression, timezone } } })),
    gcTime: 0,
  });
}

/** Resolves once what is on screen shows the change. */
export async function change<T>(call: Promise<{ data?: T }>): Promise<T> {
  const reply = await write(call);
  await queryClient.invalidateQueries({ queryKey: ["autopilots"] });
  return reply;
}
