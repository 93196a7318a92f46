import { queryOptions } from "@tanstack/react-query";

import { liveQuery } from "@/api/cache";
import { api, body, byId, page } from "@/api/client";
import type { Event } from "@/api/schema";

/** A skill names its agents, so a change to an agent can change it too. */
const changesSkills = ({ subject_type }: Event) => subject_type === "skill" || subject_type === "agent";

export const skillsQuery = liveQuery({
  key: ["skills"],
  load: () => body(api.GET("/api/skills")),
  staleAfter: changesSkills,
});

export const skillQuery = (id: string) =>
  liveQuery({
    key: ["skills", id],
    load: () => body(api.GET("/api/skills/{id}", byId(id))),
    staleAfter: (event) => event.subject_id === id || event.subject_type === "agent",
  });

export const versionsQuery = (id: string) =>
  liveQuery({
    key: ["skills", id, "versions"],
    load: () => page(api.GET("/api/skills/{id}/versions", byId(id)), "X-Versions-Truncated"),
    staleAfter: (event) => event.subject_id === id,
  });

/** A version never changes. */
export const diffQuery = (id: string, from: number, to: number) =>
  queryOptions({
    queryKey: ["skills", id, "diff", from, to],
    queryFn: () => body(api.GET("/api/skills/{id}/diff", { params: { path: { id }, query: { from, to } } })),
  });

/** For what lies outside the workspace, which no event keeps true. */
export const OUTSIDE = { gcTime: 0, retry: false } as const;
