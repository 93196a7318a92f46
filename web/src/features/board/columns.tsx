import { useRef } from "react";

import { cellOf } from "./cells";
import { FoldedColumn, OpenColumn, isFolded } from "./column";
import { useAutoScroll } from "./drag";
import type { Group } from "./groups";
import { useGridKeys } from "./keys";

export function Columns({ groups }: { groups: Group[] }) {
  const scroller = useRef<HTMLDivElement>(null);
  useAutoScroll(scroller);
  useGridKeys([groups.map(cellOf)]);
  return (
    <div ref={scroller} className="flex min-h-0 flex-1 gap-2 overflow-x-auto px-3 pb-3">
      {groups.map((group) => {
        const Column = isFolded(group) ? FoldedColumn : OpenColumn;
        return <Column key={JSON.stringify(group.listing)} group={group} />;
      })}
    </div>
  );
}
