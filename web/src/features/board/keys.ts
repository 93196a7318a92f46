import { useLayoutEffect } from "react";

import { useCommands } from "@/features/commands/registry";
import { useIssueCommands } from "@/features/issues/actions";

import { type Cell, moveIssue } from "./cells";
import {
  clearPicked,
  issuesInHand,
  pickAll,
  pickedIssues,
  setShown,
  togglePicked,
  useSelection,
} from "./selection";
import { t } from "./strings";

const DIRECTIONS = [
  { key: "j", arrow: "ArrowDown", across: 0, down: 1 },
  { key: "k", arrow: "ArrowUp", across: 0, down: -1 },
  { key: "h", arrow: "ArrowLeft", across: -1, down: 0 },
  { key: "l", arrow: "ArrowRight", across: 1, down: 0 },
] as const;

/** Rows of cells. A board has one row, or one for each swimlane; a list has one cell in each. */
export type Grid = Cell[][];

function locate(grid: Grid) {
  const { cursor } = useSelection.getState();
  for (const [row, cells] of grid.entries()) {
    for (const [column, cell] of cells.entries()) {
      const index = cell.issues.findIndex((issue) => issue.id === cursor);
      if (index >= 0) return { row, column, index, issue: cell.issues[index]! };
    }
  }
  return undefined;
}

function neighbour(grid: Grid, across: number, down: number) {
  const from = locate(grid);
  if (!from) return useSelection.getState().shown[0];
  if (down) {
    const column = grid.flatMap((cells) => cells[from.column]!.issues);
    return column[column.indexOf(from.issue) + down];
  }
  const cells = grid[from.row]!;
  const ahead = across > 0 ? cells.slice(from.column + 1) : cells.slice(0, from.column).toReversed();
  const issues = ahead.find((cell) => cell.issues.length > 0)?.issues;
  return issues?.[Math.min(from.index, issues.length - 1)];
}

/** Gives the keyboard and the selection the issues that a layout shows. */
export function useGridKeys(grid: Grid) {
  useLayoutEffect(() => setShown(grid.flat().flatMap((cell) => cell.issues)), [grid]);
  useLayoutEffect(() => () => useSelection.setState({ shown: [] }), []);

  function select(across: number, down: number) {
    const issue = neighbour(grid, across, down);
    if (issue) useSelection.setState({ cursor: issue.id, byKey: true });
  }

  function move(across: number, down: number) {
    const from = locate(grid);
    const to = from && grid[from.row]![from.column + across];
    if (!from || !to || (down && !to.issues[from.index + down])) return;
    useSelection.setState({ byKey: true });
    moveIssue(from.issue, to, from.index + down, across ? pickedIssues() : []);
  }

  function pickCursor() {
    const issue = locate(grid)?.issue;
    if (issue) togglePicked(issue.id);
  }

  const directions = DIRECTIONS.filter(({ across }) => !across || grid.some((cells) => cells.length > 1));
  const group = t.moving;
  useCommands([
    ...useIssueCommands(issuesInHand),
    ...directions.map(({ key, arrow, across, down }) => ({
      group,
      label: t.select[key],
      keys: key,
      alias: arrow,
      run: () => select(across, down),
    })),
    ...directions.map(({ key, across, down }) => ({
      group,
      label: t.move[key],
      keys: `Shift+${key}`,
      run: () => move(across, down),
    })),
    { group: t.selection, label: t.pick, keys: "x", run: pickCursor },
    { group: t.selection, label: t.pickAll, keys: "$mod+a", run: pickAll },
    {
      group: t.selection,
      label: t.clearSelection,
      keys: "Escape",
      available: () => pickedIssues().length > 0,
      run: clearPicked,
    },
  ]);
}
