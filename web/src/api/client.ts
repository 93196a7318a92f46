import createClient from "openapi-fetch";

import { t } from "@/ui/strings";

import type { ErrorBody, paths } from "./schema";
import { enteredWorkspaceId, leaveSession, sessionToken } from "./session";

/** A refusal from the server, or with status 0 a failure to reach it. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly body: ErrorBody,
  ) {
    super(body.error);
  }
}

/** Every call throws an `ApiError` unless it succeeds. */
export const api = createClient<paths>();

api.use({
  onRequest({ request }) {
    const [token, workspace] = [sessionToken.get(), enteredWorkspaceId()];
    if (token) request.headers.set("Authorization", `Bearer ${token}`);
    if (workspace) request.headers.set("X-Workspace-ID", workspace);
  },
  async onResponse({ response }) {
    if (response.ok) return;
    if (response.status === 401 && location.pathname !== "/sign-in") leaveSession();
    // A proxy in front of the server answers with its own page.
    const body = await response.json().catch(() => ({ error: t.unexpectedReply(response.status) }));
    throw new ApiError(response.status, body);
  },
  onError: () => new ApiError(0, { error: t.unreachable, hint: t.unreachableHint }),
});

export async function body<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

/** A list that the server may have cut. */
export interface Page<T> {
  items: T[];
  truncated: boolean;
}

export async function page<T>(
  call: Promise<{ data?: T[]; response: Response }>,
  flag: string,
): Promise<Page<T>> {
  const { data = [], response } = await call;
  return { items: data, truncated: response.headers.has(flag) };
}

/** The options of a route whose only parameter is `{id}`. */
export function byId(id: string) {
  return { params: { path: { id } } };
}
