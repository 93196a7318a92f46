import { liveQuery } from "@/api/cache";
import { api, body, byId } from "@/api/client";

export function projectChecksQuery(project: string) {
  return liveQuery({
    key: ["checks", "project", project],
    load: () => body(api.GET("/api/projects/{id}/checks", byId(project))),
    staleAfter: ({ subject_type }) => subject_type === "check",
  });
}
