import { useQuery } from "@tanstack/react-query";

import { liveQuery, put } from "@/api/cache";
import { api, body } from "@/api/client";
import type { Project } from "@/api/schema";
import { movesIssue } from "@/features/issues/queries";
import { derived } from "@/lib/derived";

const load = async () => (await body(api.GET("/api/projects"))).projects;

/** Events do not keep its counts of issues true: see `projectProgressQuery`. */
export const projectsQuery = liveQuery({
  key: ["projects"],
  load,
  patch: (projects, { subject_type, subject_id, project }) =>
    subject_type === "project" ? put(projects, subject_id, project) : projects,
});

/** Apart from the list, so that only the page that shows the counts reads them again. */
export const projectProgressQuery = liveQuery({
  key: ["projects", "progress"],
  load: async () =>
    Object.fromEntries(
      (await load()).map(({ id, done_count, issue_count }) => [id, { done: done_count, all: issue_count }]),
    ),
  staleAfter: movesIssue,
});

export const byTitle = (a: Project, b: Project) => a.title.localeCompare(b.title);

const sorted = derived((projects: Project[]) => projects.toSorted(byTitle));

export function useProjects(): Project[] {
  return sorted(useQuery(projectsQuery).data ?? []);
}
