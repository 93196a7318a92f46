import { liveQuery } from "@/api/cache";
import { api, body, byId } from "@/api/client";

export function proofQuery(issue: string) {
  return liveQuery({
    key: ["proof", issue],
    load: () => body(api.GET("/api/issues/{id}/proof", byId(issue))),
    staleAfter: ({ subject_type, issue_id, action }, { branches }) =>
      subject_type === "check" ||
      (issue_id === issue && (subject_type === "proof" || action === "project_changed")) ||
      // Its reviewers are the project's, and a branch says whether its machine is online.
      ((subject_type === "project" || subject_type === "machine") && branches.length > 0),
  });
}

export function reviewSettingsQuery(project: string) {
  return liveQuery({
    key: ["review-settings", project],
    load: () => body(api.GET("/api/projects/{id}/review-settings", byId(project))),
    staleAfter: ({ subject_id }) => subject_id === project,
  });
}
