import {
  createRootRoute,
  createRoute,
  createRouter,
  lazyRouteComponent,
  redirect,
} from "@tanstack/react-router";

import { BoardPage } from "@/features/board/board-page";
import { prefetchLanes } from "@/features/board/lanes";
import { parseBoardSearch } from "@/features/board/search";
import { parseTranscriptSearch } from "@/features/transcript/search";
import { Failed, Loading, NotFound } from "@/ui/states";

import { Frame } from "./frame";

const root = createRootRoute({ component: Frame });
const getParentRoute = () => root;

const IssuePage = lazyRouteComponent(() => import("@/features/issue-page/issue-page"), "IssuePage");

/** Paths are relative to `/<workspace slug>`. Only the board is in the first download. */
const routes = [
  createRoute({ getParentRoute, path: "/", beforeLoad: () => redirect({ to: "/issues", replace: true }) }),
  createRoute({
    getParentRoute,
    path: "/issues",
    validateSearch: parseBoardSearch,
    beforeLoad: ({ search }) => prefetchLanes(search),
    component: BoardPage,
  }),
  createRoute({ getParentRoute, path: "/issues/$key", component: IssuePage }),
  createRoute({
    getParentRoute,
    path: "/runs",
    component: lazyRouteComponent(() => import("@/features/runs/runs-page"), "RunsPage"),
  }),
  createRoute({
    getParentRoute,
    path: "/runs/$id",
    validateSearch: parseTranscriptSearch,
    component: lazyRouteComponent(() => import("@/features/transcript/transcript-page"), "TranscriptPage"),
  }),
  createRoute({
    getParentRoute,
    path: "/projects",
    component: lazyRouteComponent(() => import("@/features/projects/projects-page"), "ProjectsPage"),
  }),
  createRoute({
    getParentRoute,
    path: "/projects/$id",
    component: lazyRouteComponent(() => import("@/features/projects/project-page"), "ProjectPage"),
  }),
  createRoute({
    getParentRoute,
    path: "/agents",
    component: lazyRouteComponent(() => import("@/features/agents/agents-page"), "AgentsPage"),
  }),
  createRoute({
    getParentRoute,
    path: "/agents/$id",
    component: lazyRouteComponent(() => import("@/features/agents/agent-page"), "AgentPage"),
  }),
  createRoute({
    getParentRoute,
    path: "/machines",
    component: lazyRouteComponent(() => import("@/features/machines/machines-page"), "MachinesPage"),
  }),
  createRoute({
    getParentRoute,
    path: "/settings/{-$section}",
    component: lazyRouteComponent(() => import("@/features/settings/settings-page"), "SettingsPage"),
  }),
] as const;

export function createAppRouter(slug: string) {
  return createRouter({
    routeTree: root.addChildren(routes),
    basepath: `/${slug}`,
    defaultPreload: "intent",
    defaultRemountDeps: ({ params }) => params,
    defaultPendingComponent: () => <Loading />,
    defaultNotFoundComponent: NotFound,
    defaultErrorComponent: ({ error }) => <Failed error={error as Error} retry={() => location.reload()} />,
  });
}

declare module "@tanstack/react-router" {
  interface Register {
    router: ReturnType<typeof createAppRouter>;
  }
}
