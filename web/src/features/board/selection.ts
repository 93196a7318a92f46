import { create } from "zustand";

import { useCommands } from "@/features/commands/registry";
import { fieldCommands } from "@/features/issues/fields";

import { type Lane, moveIssue } from "./lanes";
import { t } from "./strings";

/** The card that shortcuts act on. One chosen by key also takes the focus and is scrolled to. */
export const useSelection = create<{ id?: string; byKey: boolean }>(() => ({ byKey: false }));

const DIRECTIONS = [
  { key: "j", across: 0, down: 1 },
  { key: "k", across: 0, down: -1 },
  { key: "h", across: -1, down: 0 },
  { key: "l", across: 1, down: 0 },
] as const;

function locate(lanes: Lane[]) {
  const { id } = useSelection.getState();
  for (const [column, lane] of lanes.entries()) {
    const row = lane.issues.findIndex((issue) => issue.id === id);
    if (row >= 0) return { column, row, issue: lane.issues[row]! };
  }
  return undefined;
}

export function useBoardKeys(lanes: Lane[]) {
  function select(across: number, down: number) {
    const filled = lanes.filter((lane) => lane.issues.length > 0);
    const from = locate(filled);
    const issues = filled[from ? from.column + across : 0]?.issues;
    const issue = issues?.[from ? Math.min(from.row + down, issues.length - 1) : 0];
    if (issue) useSelection.setState({ id: issue.id, byKey: true });
  }

  function move(across: number, down: number) {
    const from = locate(lanes);
    const to = from && lanes[from.column + across];
    if (!from || !to || from.row + down < 0 || (down > 0 && from.row === to.issues.length - 1)) return;
    useSelection.setState({ byKey: true });
    moveIssue(from.issue, to, from.row + down);
  }

  const group = t.board;
  useCommands([
    ...fieldCommands(() => locate(lanes)?.issue),
    ...DIRECTIONS.map(({ key, across, down }) => ({
      group,
      label: t.select[key],
      keys: key,
      run: () => select(across, down),
    })),
    ...DIRECTIONS.map(({ key, across, down }) => ({
      group,
      label: t.move[key],
      keys: `Shift+${key}`,
      run: () => move(across, down),
    })),
  ]);
}
