import { useQuery } from "@tanstack/react-query";
import { create } from "zustand";
import { persist } from "zustand/middleware";

import { liveQuery } from "@/api/cache";
import { api, body } from "@/api/client";

const countQuery = liveQuery({
  key: ["inbox", "count"],
  load: () => body(api.GET("/api/inbox/count")),
  staleAfter: (event) => event.subject_type === "inbox",
});

export function useUnreadCount(): number {
  return useQuery(countQuery).data?.unread ?? 0;
}

/** Whether this browser is to show notifications. */
export const useBrowserNotifications = create<{ wanted: boolean }>()(
  persist((): { wanted: boolean } => ({ wanted: false }), { name: "muster.notifications" }),
);
