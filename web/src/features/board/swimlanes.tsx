import clsx from "clsx";

import { useChoices } from "@/features/issues/choices";
import type { Grouping } from "@/features/issues/vocabulary";

import { Card } from "./card";
import { type Swimlane, swimlanesOf } from "./cells";
import { isFolded } from "./column";
import type { Group } from "./groups";
import { CollapsingHeading, ColumnHeading, collapseKey, useCollapsed } from "./heading";
import { useGridKeys } from "./keys";
import { More } from "./more";
import { type Row, Rows } from "./rows";
import { Slot } from "./slot";

const widthOf = (group: Group) => (isFolded(group) ? "w-10 shrink-0" : "w-62 max-w-84 shrink-0 grow");

/** The board cut across by a second field. Its columns are paged as a whole, from under their headings. */
export function Swimlanes({ groups, by }: { groups: Group[]; by: Grouping }) {
  const collapsed = useCollapsed();
  const lanes = swimlanesOf(groups, by, useChoices()[by]);
  const open = lanes.filter(({ choice }) => !collapsed[collapseKey(choice)]);
  useGridKeys(open.map((lane) => lane.cells));

  function cardRows({ choice, cells }: Swimlane): Row[] {
    const depth = Math.max(...cells.map((cell) => cell.issues.length));
    return Array.from({ length: depth }, (_, index) => ({
      key: `${choice.value} ${index}`,
      issues: cells.flatMap((cell) => cell.issues[index] ?? []),
      render: () => (
        <div className="flex gap-2 px-3">
          {cells.map((cell, column) => {
            const [group, issue] = [groups[column]!, cell.issues[index]];
            return (
              <Slot
                key={cell.key}
                role="group"
                aria-label={`${choice.label}, ${group.choice.label}`}
                cell={cell}
                index={index}
                className={clsx(
                  "grid grid-cols-1 bg-sunken px-1.5 py-[3px] *:*:first:h-full",
                  widthOf(group),
                  index === 0 && "rounded-t-lg pt-1.5",
                  index === depth - 1 && "rounded-b-lg pb-1.5",
                )}
              >
                {issue && <Card key={issue.id} issue={issue} showStatus={!cell.change.status} />}
              </Slot>
            );
          })}
        </div>
      ),
    }));
  }

  const rows = lanes.flatMap((lane): Row[] => {
    const total = lane.cells.reduce((sum, cell) => sum + cell.issues.length, 0);
    const heading = () => (
      <div className="flex bg-surface py-1">
        <div className="sticky left-0 px-3">
          <CollapsingHeading choice={lane.choice} total={total} />
        </div>
      </div>
    );
    return [
      { key: lane.choice.value, heading: true, render: heading },
      ...(open.includes(lane) ? cardRows(lane) : []),
    ];
  });

  const cut = groups.some((group) => group.hasMore);
  const content = (
    <div className="flex h-full gap-2 border-b px-3">
      {groups.map((group) => (
        <div key={group.choice.value} className={widthOf(group)}>
          {isFolded(group) ? (
            <h2 title={group.choice.label} className="grid h-10 place-items-center">
              {group.choice.icon}
              <span className="sr-only">{group.choice.label}</span>
            </h2>
          ) : (
            <ColumnHeading group={group} />
          )}
          {group.hasMore && <More group={group} />}
        </div>
      ))}
    </div>
  );
  const folded = groups.filter(isFolded).length;
  const minWidth = `${folded * 3 + (groups.length - folded) * 16 + 1}rem`;
  return (
    <Rows
      name={`swimlanes ${by}`}
      rowHeight={96}
      rows={rows}
      header={{ height: cut ? 80 : 41, content }}
      style={{ minWidth }}
    />
  );
}
