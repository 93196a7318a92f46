import { useQuery } from "@tanstack/react-query";

import { liveQuery } from "@/api/cache";
import { api, body, byId } from "@/api/client";
import type { Event, Machine, Runtime } from "@/api/schema";
import { currentWorkspace } from "@/api/session";

const staleAfter = (event: Event) => event.subject_type === "machine";

export const machinesQuery = liveQuery({
  key: ["machines"],
  load: () => body(api.GET("/api/machines")),
  staleAfter,
});
export const runtimesQuery = liveQuery({
  key: ["runtimes"],
  load: () => body(api.GET("/api/runtimes")),
  staleAfter,
});
export const profilesQuery = liveQuery({
  key: ["profiles"],
  load: () => body(api.GET("/api/workspaces/{id}/runtime-profiles", byId(currentWorkspace().id))),
  staleAfter: (event) => event.subject_type === "profile",
});

export const useMachines = (): Machine[] => useQuery(machinesQuery).data ?? [];
export const useRuntimes = (): Runtime[] => useQuery(runtimesQuery).data ?? [];
