import { useQuery } from "@tanstack/react-query";

import { liveQuery } from "@/api/cache";
import { api, body, byId } from "@/api/client";
import type { Member, Role, Workspace } from "@/api/schema";
import { currentWorkspace } from "@/api/session";
import { useMe } from "@/features/account/queries";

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

export const formerMembersQuery = liveQuery({
  key: ["former-members"],
  load: () => body(api.GET("/api/workspaces/{id}/former-members", byId(currentWorkspace().id))),
  staleAfter: (event) => event.subject_type === "member" && event.action !== "updated",
});

/** Undefined until the members have loaded. */
export function useRole(): Role | undefined {
  const { id } = useMe();
  return useMembers().find((member) => member.user_id === id)?.role;
}

export function useIsAdmin(): boolean {
  const role = useRole();
  return role === "admin" || role === "owner";
}
