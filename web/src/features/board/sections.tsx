import type { CSSProperties, ReactNode } from "react";

import type { Issue } from "@/api/schema";
import { Loading } from "@/ui/states";

import { cellOf } from "./cells";
import type { Group } from "./groups";
import { CollapsingHeading, NewInGroup, collapseKey, useCollapsed } from "./heading";
import { useGridKeys } from "./keys";
import { More } from "./more";
import type { Row } from "./rows";
import { Slot } from "./slot";

/** Sets `--key` to the width of the longest key, so that what follows the keys lines up. */
export function keyWidth(groups: Group[]): CSSProperties {
  const keys = groups.flatMap((group) => group.issues.map((issue) => issue.identifier));
  return {
    "--key": `${keys.reduce((longest, key) => Math.max(longest, key.length), 0) + 1.5}ch`,
  } as CSSProperties;
}

interface Look {
  row: (issue: Issue) => ReactNode;
  /** Wraps what is not an issue, as a table needs. */
  wide?: (content: ReactNode) => ReactNode;
}

/** The rows of a list or table: each group that has issues, under its heading unless it is the only kind. */
export function useSections(groups: Group[], { row, wide = (content) => content }: Look): Row[] {
  const collapsed = useCollapsed();
  const filled = groups.filter(({ issues, hasMore }) => issues.length > 0 || hasMore);
  const open = filled.filter(({ choice }) => !collapsed[collapseKey(choice)]);
  useGridKeys(open.map((group) => [cellOf(group)]));
  if (filled.length === 0) return [{ key: "loading", render: () => wide(<Loading />) }];

  return filled.flatMap((group) => {
    const { choice, issues, total } = group;
    const cell = cellOf(group);
    const heading = () =>
      wide(
        <Slot cell={cell} index={-1} className="flex h-9 items-center justify-between border-b bg-sunken">
          <div className="sticky left-0 min-w-0 pl-2">
            <CollapsingHeading choice={choice} total={total} />
          </div>
          <div className="sticky right-0 pr-3 md:pr-4">
            <NewInGroup group={group} />
          </div>
        </Slot>,
      );
    const rows: Row[] = choice.value ? [{ key: choice.value, heading: true, render: heading }] : [];
    if (!open.includes(group)) return rows;

    for (const [index, issue] of issues.entries()) {
      const render = () => (
        <Slot cell={cell} index={index}>
          {row(issue)}
        </Slot>
      );
      rows.push({ key: issue.id, issues: [issue], render });
    }
    if (group.hasMore)
      rows.push({
        key: `more ${choice.value}`,
        more: true,
        render: () => wide(<More group={group} eager />),
      });
    return rows;
  });
}
