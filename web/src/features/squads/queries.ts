import { useQuery } from "@tanstack/react-query";

import { liveQuery } from "@/api/cache";
import { api, body, byId } from "@/api/client";
import type { Event, Squad } from "@/api/schema";

/** Who may use a squad follows from its agents and their role. */
const staleAfter = ({ subject_type }: Event) => ["squad", "agent", "member"].includes(subject_type);

/** By name. Archived ones too, as history names them. */
export const squadsQuery = liveQuery({
  key: ["squads"],
  load: async () =>
    (await body(api.GET("/api/squads", { params: { query: { include_archived: true } } }))).toSorted((a, b) =>
      a.name.localeCompare(b.name),
    ),
  staleAfter,
});

/** The squads that are not archived. */
export function useSquads(): Squad[] {
  return (useQuery(squadsQuery).data ?? []).filter((squad) => !squad.archived_at);
}

export function rosterQuery(squad: string) {
  return liveQuery({
    key: ["squads", squad],
    load: () => body(api.GET("/api/squads/{id}/members", byId(squad))),
    staleAfter,
  });
}
