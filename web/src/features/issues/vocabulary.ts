import type { Priority, StatusCategory } from "@/api/schema";

/** In the board's order. */
export const STATUSES: StatusCategory[] = [
  "backlog",
  "todo",
  "in_progress",
  "in_review",
  "blocked",
  "done",
  "cancelled",
];

export const PRIORITIES: Priority[] = ["none", "urgent", "high", "medium", "low"];
