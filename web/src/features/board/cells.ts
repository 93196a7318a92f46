import type { Issue, UpdateIssue } from "@/api/schema";
import type { Choice } from "@/features/issues/choices";
import { editIssues } from "@/features/issues/edits";
import { askAboutRuns } from "@/features/issues/reassigning";
import type { Grouping } from "@/features/issues/vocabulary";

import { type Group, valueOf, withStrangers } from "./groups";
import { positionAt } from "./position";

/** A place for issues: a group, or the part of one that lies in a swimlane. */
export interface Cell {
  key: string;
  issues: Issue[];
  /** What puts an issue here. */
  change: UpdateIssue;
  /** Whether its issues are in an order that people set. */
  manual: boolean;
}

export interface Swimlane {
  choice: Choice;
  cells: Cell[];
}

/** A position is a place within a status. */
export function cellOf({ choice, issues, listing }: Group): Cell {
  const manual =
    "status" in choice.change && (listing.sort ?? "position") === "position" && listing.direction !== "desc";
  return { key: choice.value, issues, change: choice.change, manual };
}

/** The swimlanes that hold an issue. */
export function swimlanesOf(groups: Group[], by: Grouping, choices: Choice[]): Swimlane[] {
  const present = new Set(groups.flatMap((group) => group.issues.map((issue) => valueOf(issue, by))));
  return (by === "assignee" ? withStrangers(choices, [...present]) : choices)
    .filter(({ value }) => present.has(value))
    .map((choice) => ({
      choice,
      cells: groups.map(cellOf).map((cell) => ({
        ...cell,
        key: `${choice.value} ${cell.key}`,
        issues: cell.issues.filter((issue) => valueOf(issue, by) === choice.value),
        change: { ...cell.change, ...choice.change },
      })),
    }));
}

/** Puts an issue at `index` among the cell's other issues. Any `companions` go to the same cell. */
export function moveIssue(issue: Issue, to: Cell, index: number, companions: Issue[] = []) {
  const isOutside = ({ id }: Issue) => !to.issues.some((held) => held.id === id);
  const others = to.issues.filter(({ id }) => id !== issue.id);
  const placed = to.manual && to.issues[index]?.id !== issue.id;
  const position = placed ? { position: positionAt(others, Math.min(index, others.length)) } : {};
  const following = companions.filter((other) => other.id !== issue.id && isOutside(other));
  askAboutRuns([issue, ...following].filter(isOutside), to.change, (change) => {
    if (placed || isOutside(issue))
      void editIssues([issue], { ...(isOutside(issue) && change), ...position });
    if (following.length > 0) void editIssues(following, change);
  });
}
