import { liveQuery } from "@/api/cache";
import { api, body } from "@/api/client";

export const savedActionsQuery = liveQuery({
  key: ["saved-actions"],
  load: async () => (await body(api.GET("/api/saved-actions"))).actions,
  // Who may run one follows from its agent and their role.
  staleAfter: ({ subject_type }) => ["saved_action", "agent", "member"].includes(subject_type),
});
