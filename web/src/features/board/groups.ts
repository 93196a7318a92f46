import { type Query, useQueries, useQuery } from "@tanstack/react-query";

import { queryClient } from "@/api/cache";
import type { Issue } from "@/api/schema";
import { agentsQuery } from "@/features/agents/queries";
import { labelsQuery, propertiesQuery, statusesQuery } from "@/features/fields/queries";
import { type Choice, useChoices } from "@/features/issues/choices";
import { isBeingDeleted, usePendingEdits, withEdits } from "@/features/issues/edits";
import { type Filter, NONE, allows, matcher } from "@/features/issues/filter";
import { type IssueWindow, PAGE_SIZE } from "@/features/issues/issue-window";
import { type Listing, compareBy, totalsQuery, windowQuery } from "@/features/issues/lists";
import type { Order } from "@/features/issues/order";
import { issueQuery } from "@/features/issues/queries";
import { CATEGORIES, GROUPINGS, type Grouping } from "@/features/issues/vocabulary";
import { projectsQuery } from "@/features/projects/queries";
import { isWorking } from "@/features/runs/facts";
import { useActiveRuns } from "@/features/runs/queries";
import { squadsQuery } from "@/features/squads/queries";
import { membersQuery } from "@/features/workspace/queries";
import { t as workspace } from "@/features/workspace/strings";

import { t } from "./strings";

/** A column of the board or a section of a list, as it should be shown: with the edits that are on their way. */
export interface Group {
  choice: Choice;
  listing: Listing;
  issues: Issue[];
  total?: number;
  loading: boolean;
  hasMore: boolean;
}

export const valueOf = (issue: Issue, by: Grouping): string => issue[GROUPINGS[by]] ?? NONE;

/** Whoever has left the workspace is in no list, but may still have issues. */
export function withStrangers(known: Choice[], values: string[]): Choice[] {
  const strangers = new Set(values.filter((value) => !known.some((choice) => choice.value === value)));
  return [...known, ...[...strangers].map((value) => ({ value, label: workspace.formerMember, change: {} }))];
}

/** Starts the usual board's requests, so that they travel while the frame renders. */
export function prefetchBoard() {
  void queryClient.prefetchQuery(statusesQuery);
  for (const status of CATEGORIES) void queryClient.prefetchQuery(windowQuery({ status }));
}

/** What a page of many groups reads at first. The other groups are read as they come into sight. */
const AT_FIRST = { groups: 30, issues: 700 };

function readAtFirst(totals: (number | undefined)[]): boolean[] {
  let [groups, issues] = [0, 0];
  return totals.map((total) => {
    if (total === undefined || groups >= AT_FIRST.groups || issues >= AT_FIRST.issues) return false;
    groups += 1;
    issues += Math.min(total, PAGE_SIZE);
    return true;
  });
}

interface Source {
  filter: Filter;
  order: Order;
  by?: Grouping;
  /** Only the issues that an agent is working on. */
  working?: boolean;
}

/** Each group is read and paged apart, so that a long one hides nothing of the others. */
export function useGroups({ filter, order, by, working }: Source) {
  const names = [
    useQuery(statusesQuery),
    useQuery(agentsQuery),
    useQuery(squadsQuery),
    useQuery(membersQuery),
    useQuery(projectsQuery),
    useQuery(labelsQuery),
    useQuery(propertiesQuery),
  ];
  // There can be hundreds of people and projects. Only those that have issues are read.
  const sparse = by === "assignee" || by === "project";
  const awaited = sparse || order.sort ? names : names.slice(0, 1);
  const counted = totalsQuery(filter, by ?? "status");
  const present = useQuery({ ...counted, enabled: sparse });

  const all = useChoices();
  const known = by ? all[by] : [{ value: "", label: t.allIssues, change: {} }];
  const choices = (by === "assignee" ? withStrangers(known, Object.keys(present.data ?? {})) : known).filter(
    ({ value }) => !by || allows(filter[GROUPINGS[by]], value),
  );
  const listings = choices.map(({ value }) => ({
    ...filter,
    ...order,
    ...(by && { [GROUPINGS[by]]: value }),
  }));
  const sizes = choices.map(({ value }) => present.data?.[value]);
  const wanted = sparse ? readAtFirst(sizes) : choices.map(() => true);
  const windows = useQueries({
    queries: listings.map((listing, index) => ({
      ...windowQuery(listing),
      enabled: ({ state }: Query<IssueWindow>) => wanted[index]! || Boolean(state.data),
    })),
  });
  const partial = windows.map(({ data }, index) =>
    data ? !data.complete : !wanted[index] && sizes[index] !== undefined,
  );
  const hasMore = partial.map((isPartial) => isPartial && !working);
  const totals = useQuery({ ...counted, enabled: hasMore.includes(true) }).data;
  const loaded = new Map(windows.flatMap(({ data }) => data?.issues ?? []).map((issue) => [issue.id, issue]));

  // An issue that is being worked on can lie past the pages that are loaded.
  const busy = new Set(useActiveRuns().flatMap((run) => (isWorking(run) && run.issue_id) || []));
  const cut = working && partial.includes(true);
  const beyond = cut ? [...busy].filter((id) => !loaded.has(id)) : [];
  const fetched = useQueries({ queries: beyond.map(issueQuery) }).flatMap(({ data }) => data ?? []);

  const edits = usePendingEdits();
  const shown = [...loaded.values(), ...fetched]
    .filter((issue) => (!working || busy.has(issue.id)) && !isBeingDeleted(issue, edits))
    .map((issue) => withEdits(issue, edits))
    .filter(matcher(filter));

  const compare = compareBy(order);
  const groups = choices.map((choice, index): Group => {
    const issues = shown.filter((issue) => !by || valueOf(issue, by) === choice.value).toSorted(compare);
    const loading = wanted[index]! && windows[index]!.isPending;
    const onServer = by ? totals?.[choice.value] : totals && Object.values(totals).reduce((a, b) => a + b, 0);
    const total = hasMore[index] ? onServer : loading ? undefined : issues.length;
    return { choice, listing: listings[index]!, issues, total, loading, hasMore: hasMore[index]! };
  });

  const before = sparse ? [...awaited, present] : awaited;
  const failed = [...before, ...windows].filter(({ error, data }) => error && !data);
  return {
    groups: before.every(({ data }) => data)
      ? groups.filter(({ choice, total }) => !choice.retired || total)
      : undefined,
    error: failed[0]?.error,
    retry: () => failed.forEach((query) => void query.refetch()),
  };
}
