import { useMutation, useMutationState } from "@tanstack/react-query";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Project, UpdateProject } from "@/api/schema";
import { toastError } from "@/ui/states";

/** A project with the changes that are on their way, and a function that makes another. */
export function useProjectEdit(project: Project): [Project, (changes: UpdateProject) => void] {
  const mutationKey = ["project", project.id];
  const { mutate } = useMutation({
    mutationKey,
    // One at a time, so that the last one made wins.
    scope: { id: project.id },
    mutationFn: (body: UpdateProject) => write(api.PUT("/api/projects/{id}", { ...byId(project.id), body })),
    onError: toastError,
  });
  const pending = useMutationState({
    filters: { mutationKey, status: "pending" },
    select: (mutation) => mutation.state.variables,
  });
  return [Object.assign({}, project, ...pending), mutate];
}
