import { withMissedEvents } from "@/api/cache";
import type { Event, Issue, IssueList } from "@/api/schema";

export const PAGE_SIZE = 100;
/** How far a page reaches back into the one before, as issues can leave the list between two requests. */
const OVERLAP = 10;

/** The start of a list of issues, with no gap, in the server's order. */
export interface IssueWindow {
  issues: Issue[];
  /** Nothing follows the last issue. */
  complete: boolean;
}

/** Which issues the server puts in a list, and in what order. */
export interface ListRules {
  matches: (issue: Issue) => boolean;
  compare: (a: Issue, b: Issue) => number;
}

export function openWindow({ issues, total }: IssueList): IssueWindow {
  return { issues, complete: issues.length >= total };
}

/** An issue that sorts past the end of an incomplete window is left for a later page. */
export function patchWindow(window: IssueWindow, event: Event, { matches, compare }: ListRules): IssueWindow {
  if (event.subject_type !== "issue") return window;
  const { issue } = event;
  const held = window.issues.find(({ id }) => id === event.subject_id);
  if (held && issue && held.revision > issue.revision) return window;

  const last = window.issues.at(-1);
  const belongs = issue && matches(issue) && (window.complete || (last && compare(issue, last) <= 0));
  if (!held && !belongs) return window;
  const others = window.issues.filter((other) => other !== held);
  return { ...window, issues: belongs ? [...others, issue].toSorted(compare) : others };
}

/** The window with one more page. `current` is read after each request, as events go on patching it. */
export async function extendWindow(
  current: () => IssueWindow,
  loadPage: (offset: number) => Promise<IssueList>,
  rules: ListRules,
): Promise<IssueWindow> {
  for (let offset = current().issues.length - OVERLAP; ; offset -= PAGE_SIZE - OVERLAP) {
    const start = Math.max(0, offset);
    const [page, missed] = await withMissedEvents(() => loadPage(start));
    const [first, last] = [page.issues[0], current().issues.at(-1)];
    const leavesNoGap = start === 0 || (first && last && rules.compare(first, last) <= 0);
    if (!leavesNoGap) continue;

    const paged = new Set(page.issues.map(({ id }) => id));
    const before =
      first && start > 0 ? current().issues.filter((issue) => rules.compare(issue, first) < 0) : [];
    const joined = {
      issues: [...before.filter(({ id }) => !paged.has(id)), ...page.issues],
      complete: start + page.issues.length >= page.total,
    };
    return missed.reduce((window, event) => patchWindow(window, event, rules), joined);
  }
}
