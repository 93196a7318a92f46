import { useQuery } from "@tanstack/react-query";

import { liveQuery } from "@/api/cache";
import { api, body, byId } from "@/api/client";
import type { Member, Workspace } from "@/api/schema";
import { currentWorkspace } from "@/api/session";

export const workspacesQuery = liveQuery({
  key: ["workspaces"],
  load: () => body(api.GET("/api/workspaces")),
  staleAfter: (event) => event.subject_type === "workspace",
});

export function useWorkspace(): Workspace {
  const entered = currentWorkspace();
  return useQuery(workspacesQuery).data?.find(({ id }) => id === entered.id) ?? entered;
}

export const membersQuery = liveQuery({
  key: ["members"],
  load: () => body(api.GET("/api/workspaces/{id}/members", byId(currentWorkspace().id))),
  staleAfter: (event) => event.subject_type === "member",
});

export function useMembers(): Member[] {
  return useQuery(membersQuery).data ?? [];
}
