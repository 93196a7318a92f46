import { liveQuery, queryClient } from "@/api/cache";
import { api, body } from "@/api/client";
import type { Event, operations } from "@/api/schema";
import { agentsQuery } from "@/features/agents/queries";
import { labelsQuery, propertiesQuery, statusesQuery } from "@/features/fields/queries";
import { projectsQuery } from "@/features/projects/queries";
import { membersQuery } from "@/features/workspace/queries";

import { type Filter, NONE, matcher } from "./filter";
import { type ListRules, PAGE_SIZE, extendWindow, openWindow, patchWindow } from "./issue-window";
import { type Compare, type Order, comparator } from "./order";
import { GROUPINGS, type Grouping } from "./vocabulary";

/** One list of issues. Its filter has been through `resolve`. */
export type Listing = Filter & Order;

type IssueQuery = NonNullable<operations["list_issues"]["parameters"]["query"]>;

/** A filter is all text, as it is in a URL. */
export function queryOf({ needs_person, ...listing }: Listing): IssueQuery {
  return { ...listing, needs_person: needs_person ? needs_person === "true" : undefined } as IssueQuery;
}

export function compareBy(order: Order): Compare {
  const members = queryClient.getQueryData(membersQuery.queryKey) ?? [];
  const agents = queryClient.getQueryData(agentsQuery.queryKey) ?? [];
  const projects = queryClient.getQueryData(projectsQuery.queryKey) ?? [];
  return comparator(order, {
    statuses: queryClient.getQueryData(statusesQuery.queryKey) ?? [],
    labels: queryClient.getQueryData(labelsQuery.queryKey) ?? [],
    properties: queryClient.getQueryData(propertiesQuery.queryKey) ?? [],
    names: new Map([
      ...members.map(({ user_id, name }) => [user_id, name] as const),
      ...agents.map(({ id, name }) => [id, name] as const),
      ...projects.map(({ id, title }) => [id, title] as const),
    ]),
  });
}

function rulesOf(listing: Listing): ListRules {
  // Most events belong to other lists, and so need no order.
  let compare: Compare | undefined;
  return { matches: matcher(listing), compare: (a, b) => (compare ??= compareBy(listing))(a, b) };
}

function listIssues(listing: Listing, offset: number) {
  return body(
    api.GET("/api/issues", { params: { query: { ...queryOf(listing), offset, limit: PAGE_SIZE } } }),
  );
}

/** A new name or place for one of these moves issues in a list, and no event about the issues says so. */
function redefines({ subject_type: subject, action }: Event, { sort, label_id }: Listing): boolean {
  if (subject === "label" && action === "deleted" && label_id) return true;
  const byPerson = sort === "assignee" || sort === "creator";
  return (
    action !== "created" && (subject === sort || (byPerson && (subject === "member" || subject === "agent")))
  );
}

export function windowQuery(listing: Listing) {
  return liveQuery({
    key: ["issues", "window", listing],
    load: async () => openWindow(await listIssues(listing, 0)),
    patch: (window, event) =>
      event.subject_type === "issue" ? patchWindow(window, event, rulesOf(listing)) : window,
    staleAfter: (event) => redefines(event, listing),
  });
}

export async function loadMoreIssues(listing: Listing) {
  const { queryKey } = windowQuery(listing);
  const current = () => queryClient.getQueryData(queryKey) ?? { issues: [], complete: false };
  queryClient.setQueryData(
    queryKey,
    await extendWindow(current, (offset) => listIssues(listing, offset), rulesOf(listing)),
  );
}

/** How many issues each group has, leaving out the empty ones. For groups that are not loaded whole. */
export function totalsQuery(filter: Filter, by: Grouping) {
  const matches = matcher(filter);
  return liveQuery({
    key: ["issues", "totals", by, filter],
    async load(): Promise<Record<string, number>> {
      const { groups } = await body(
        api.GET("/api/issues/groups/{by}", { params: { path: { by }, query: queryOf(filter) } }),
      );
      return Object.fromEntries(groups.map(({ key, total }) => [key, total]));
    },
    // A group shows as soon as it has an issue. Its count follows.
    patch(totals, { issue }) {
      const key = issue && matches(issue) && (issue[GROUPINGS[by]] ?? NONE);
      return key && !Object.hasOwn(totals, key) ? { ...totals, [key]: 1 } : totals;
    },
    staleAfter: (event) => event.subject_type === "issue",
  });
}
