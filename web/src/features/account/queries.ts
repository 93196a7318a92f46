import { queryOptions, useSuspenseQuery } from "@tanstack/react-query";

import { queryClient } from "@/api/cache";
import { api, body } from "@/api/client";
import { write } from "@/api/live";
import type { UpdateUser, User } from "@/api/schema";
import { leaveSession } from "@/api/session";
import { discardDrafts } from "@/lib/drafts";
import { usePreferences } from "@/lib/preferences";

export const meQuery = queryOptions({
  queryKey: ["me"],
  queryFn: () => body(api.GET("/api/me")),
  gcTime: Infinity,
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

export async function signOut() {
  await api.DELETE("/api/auth/session");
  discardDrafts();
  leaveSession();
}
