import { useQuery } from "@tanstack/react-query";

import { liveQuery } from "@/api/cache";
import { api, body } from "@/api/client";
import type { View } from "@/api/schema";

/** The workspace's shared views and this person's own. */
export const viewsQuery = liveQuery({
  key: ["views"],
  load: async () => (await body(api.GET("/api/views"))).views,
  staleAfter: (event) => event.subject_type === "view",
});

export const useViews = (): View[] => useQuery(viewsQuery).data ?? [];
