import type { Workspace } from "./schema";

const TOKEN_KEY = "muster.token";

export const sessionToken = {
  get: () => localStorage.getItem(TOKEN_KEY),
  set: (token: string) => localStorage.setItem(TOKEN_KEY, token),
};

/** The page then asks for a sign-in, and comes back to where it was. */
export function leaveSession() {
  localStorage.removeItem(TOKEN_KEY);
  location.reload();
}

let entered: Workspace | undefined;

/** A page load serves one workspace, so nothing cached can cross into another. Switching loads the page. */
export function enterWorkspace(workspace: Workspace) {
  entered = workspace;
}

export function enteredWorkspaceId(): string | undefined {
  return entered?.id;
}

/** The workspace as it was on entering. Components that show its name want `useWorkspace`. */
export function currentWorkspace(): Workspace {
  if (!entered) throw new Error("no workspace has been entered");
  return entered;
}
