import { liveQuery } from "@/api/cache";
import { api, body, byId } from "@/api/client";

export const gitHostsQuery = liveQuery({
  key: ["git-hosts"],
  load: () => body(api.GET("/api/git-hosts")),
  // A connection follows the projects' repositories.
  staleAfter: ({ subject_type }) => subject_type === "git_host" || subject_type === "project",
});

export function pullRequestsQuery(issue: string) {
  return liveQuery({
    key: ["pull-requests", issue],
    load: () => body(api.GET("/api/issues/{id}/pull-requests", byId(issue))),
    staleAfter: ({ subject_type, issue_id, action }) =>
      subject_type === "git_host" ||
      (issue_id === issue && (subject_type === "pull_request" || action === "branch_pushed")),
  });
}

export function pullRequestSettingsQuery(project: string) {
  return liveQuery({
    key: ["pull-request-settings", project],
    load: () => body(api.GET("/api/projects/{id}/pull-request-settings", byId(project))),
    staleAfter: ({ subject_id }) => subject_id === project,
  });
}
