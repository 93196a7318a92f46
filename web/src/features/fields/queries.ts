import { useQuery } from "@tanstack/react-query";

import { liveQuery } from "@/api/cache";
import { api, body } from "@/api/client";
import type { Status, Label, Property } from "@/api/schema";
import { t } from "@/features/issues/strings";

export const labelsQuery = liveQuery({
  key: ["labels"],
  load: async () => (await body(api.GET("/api/labels"))).labels,
  staleAfter: (event) => event.subject_type === "label",
});

/** In the board's order, the built-in ones included. */
export const statusesQuery = liveQuery({
  key: ["statuses"],
  load: async () => (await body(api.GET("/api/issue-statuses"))).statuses,
  staleAfter: (event) => event.subject_type === "status",
});

/** Archived ones too, for the settings and for history. */
export const propertiesQuery = liveQuery({
  key: ["properties"],
  load: async () =>
    (await body(api.GET("/api/properties", { params: { query: { include_archived: true } } }))).properties,
  staleAfter: (event) => event.subject_type === "property",
});

export const useLabels = (): Label[] => useQuery(labelsQuery).data ?? [];
export const useStatuses = (): Status[] => useQuery(statusesQuery).data ?? [];

/** The properties that are not archived. */
export function useProperties(): Property[] {
  return (useQuery(propertiesQuery).data ?? []).filter((property) => !property.archived);
}

/** A built-in status is named in the reader's language. */
export function useStatusName(): (key: string) => string {
  const statuses = useStatuses();
  const builtIn: Record<string, string> = t.statuses;
  return (key) =>
    Object.hasOwn(builtIn, key) ? builtIn[key]! : (statuses.find((status) => status.key === key)?.name ?? "");
}

export function StatusName({ status }: { status: string }) {
  return useStatusName()(status);
}
