import { RouterProvider } from "@tanstack/react-router";
import type { ReactNode } from "react";

import { queryClient } from "@/api/cache";
import { goLive } from "@/api/live";
import { enterWorkspace, sessionToken } from "@/api/session";
import { meQuery } from "@/features/account/queries";
import { workspacesQuery } from "@/features/workspace/queries";
import { usePreferences } from "@/lib/preferences";
import { NotFound } from "@/ui/states";

import { createAppRouter } from "./router";

/** Signs in, finds the workspace that the URL names, and says what to show. */
export async function start(): Promise<ReactNode> {
  if (!sessionToken.get() || /^\/(sign-in|invite|login)(\/|$)/.test(location.pathname)) {
    const page = await (await import("@/features/account/entrance")).entrance();
    if (page) return page;
  }

  const [me, workspaces] = await Promise.all([
    queryClient.fetchQuery(meQuery),
    queryClient.fetchQuery(workspacesQuery),
  ]);
  usePreferences.setState({ language: me.language ?? "" });

  const named = (slug?: string) => workspaces.find((workspace) => workspace.slug === slug);
  if (location.pathname === "/") {
    const usual = named(usePreferences.getState().lastWorkspace) ?? workspaces[0];
    if (!usual) {
      const { Welcome } = await import("@/features/account/welcome");
      return <Welcome />;
    }
    history.replaceState(null, "", `/${usual.slug}/issues`);
  }
  const workspace = named(location.pathname.split("/")[1]);
  if (!workspace) return <NotFound />;

  enterWorkspace(workspace);
  usePreferences.setState({ lastWorkspace: workspace.slug });
  await goLive();
  const router = createAppRouter(workspace.slug);
  await router.load();
  return <RouterProvider router={router} />;
}
