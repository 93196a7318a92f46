import { useQuery } from "@tanstack/react-query";

import { liveQuery } from "@/api/cache";
import { api, body } from "@/api/client";
import type { Event, Machine, Runtime } from "@/api/schema";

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

export const useMachines = (): Machine[] => useQuery(machinesQuery).data ?? [];
export const useRuntimes = (): Runtime[] => useQuery(runtimesQuery).data ?? [];
