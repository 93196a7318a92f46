import { liveQuery } from "@/api/cache";
import { api, body, byId } from "@/api/client";
import type { Event } from "@/api/schema";
import { currentWorkspace } from "@/api/session";

const staleAfter = (event: Event) => event.subject_type === "mcp_server";

export const libraryQuery = liveQuery({
  key: ["mcp-servers"],
  load: () => body(api.GET("/api/workspaces/{id}/mcp-servers", byId(currentWorkspace().id))),
  staleAfter,
});

export function attachedQuery(agent: string) {
  return liveQuery({
    key: ["mcp-servers", agent],
    load: () => body(api.GET("/api/agents/{id}/mcp-servers", byId(agent))),
    staleAfter,
  });
}

/** Empty for anyone but the agent's owner. Lists and events leave these out. */
export function ownServersQuery(agent: string) {
  return liveQuery({
    key: ["mcp-servers", agent, "own"],
    load: async () => (await body(api.GET("/api/agents/{id}", byId(agent)))).mcp_config?.mcpServers ?? {},
    staleAfter: (event) => event.subject_id === agent,
  });
}

/** The options of a route below a workspace or an agent. */
export const serverOf = (id: string, server_id: string) => ({ params: { path: { id, server_id } } });
