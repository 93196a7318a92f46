import type { Issue, Priority, StatusCategory } from "../../api/schema";

/** In the board's order. Each is also the key of a built-in status. */
export const CATEGORIES: StatusCategory[] = [
  "backlog",
  "todo",
  "in_progress",
  "in_review",
  "blocked",
  "done",
  "cancelled",
];

export const PRIORITIES: Priority[] = ["urgent", "high", "medium", "low", "none"];

export const isClosed = (category: StatusCategory) => category === "done" || category === "cancelled";

export function needsPerson({ notice, status_category: category }: Issue): boolean {
  return category === "in_review" || category === "blocked" || (Boolean(notice) && !isClosed(category));
}

/** The fields that issues can be grouped by, each with its name in an issue and in a filter. */
export const GROUPINGS = {
  status: "status",
  priority: "priority",
  assignee: "assignee_id",
  project: "project_id",
} as const satisfies Record<string, keyof Issue>;

export type Grouping = keyof typeof GROUPINGS;
