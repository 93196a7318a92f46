import { queryOptions, useSuspenseQuery } from "@tanstack/react-query";

import { queryClient } from "@/api/cache";
import { api, body } from "@/api/client";
import { write } from "@/api/live";
import type { AcceptInvitation, UpdateUser, User } from "@/api/schema";
import { leaveSession } from "@/api/session";
import { discardDrafts } from "@/lib/drafts";
import { usePreferences } from "@/lib/preferences";

export const meQuery = queryOptions({
  queryKey: ["me"],
  queryFn: () => body(api.GET("/api/me")),
  gcTime: Infinity,
});

export const methodsQuery = queryOptions({
  queryKey: ["sign-in-methods"],
  queryFn: () => body(api.GET("/api/auth/methods")),
});

/** They come from other workspaces, so no event tells of them. */
export const receivedInvitationsQuery = queryOptions({
  queryKey: ["received-invitations"],
  queryFn: () => body(api.GET("/api/invitations")),
  staleTime: 0,
});

/** Loaded before the first render, so it never suspends. */
export function useMe(): User {
  return useSuspenseQuery(meQuery).data;
}

export async function updateMe(changes: UpdateUser) {
  const me = await write(api.PATCH("/api/me", { body: changes }));
  queryClient.setQueryData(meQuery.queryKey, me);
  usePreferences.setState({ language: me.language ?? "" });
}

export async function join(invitation: AcceptInvitation) {
  const { slug } = await body(api.POST("/api/invitations/accept", { body: invitation }));
  location.assign(`/${slug}/issues`);
}

export async function signOut(next = "/sign-in") {
  await api.DELETE("/api/auth/session");
  discardDrafts();
  history.replaceState(null, "", next);
  leaveSession();
}
