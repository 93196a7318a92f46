import { useQuery } from "@tanstack/react-query";

import { liveQuery, put } from "@/api/cache";
import { api, body } from "@/api/client";
import type { Agent } from "@/api/schema";
import { derived } from "@/lib/derived";

/** Archived ones too, as history names them. Events do not keep `status` true: see `useAvailability`. */
export const agentsQuery = liveQuery({
  key: ["agents"],
  load: () => body(api.GET("/api/agents", { params: { query: { include_archived: true } } })),
  patch: (agents, { subject_type, subject_id, agent }) =>
    subject_type === "agent" ? put(agents, subject_id, agent) : agents,
  // A role decides what its member may run, and an agent names its skills.
  staleAfter: ({ subject_type }) => subject_type === "member" || subject_type === "skill",
});

export const byName = (a: Agent, b: Agent) => a.name.localeCompare(b.name);

const inUse = derived((agents: Agent[]) => agents.filter((agent) => !agent.archived_at).toSorted(byName));

/** The agents that are not archived. */
export function useAgents(): Agent[] {
  return inUse(useQuery(agentsQuery).data ?? []);
}

export function useAgent(id: string): Agent | undefined {
  return useQuery(agentsQuery).data?.find((agent) => agent.id === id);
}
