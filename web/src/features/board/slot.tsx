import clsx from "clsx";
import type { ComponentProps } from "react";

import type { Cell } from "./cells";
import { gapBeside, useDropGap, useDropZone } from "./drag";

interface SlotProps extends ComponentProps<"div"> {
  cell: Cell;
  /** Of the issue that it holds. One that is out of range stands for the cell's start or end. */
  index: number;
}

/** A piece of a cell in a virtual list, which takes a dragged issue and shows where it will land. */
export function Slot({ cell, index, className, children, ...props }: SlotProps) {
  const { length } = cell.issues;
  const gap = useDropGap(cell);
  const zone = useDropZone<HTMLDivElement>(cell, (y, box) =>
    Math.max(0, Math.min(length, gapBeside(index)(y, box))),
  );
  const above = gap === index;
  const below = gap === length && index === length - 1;
  return (
    <div {...props} ref={zone} data-drop-gap={gap} className={clsx("relative", className)}>
      {children}
      {gap !== undefined && (!cell.manual || above || below) && (
        <div
          className={clsx(
            "pointer-events-none absolute z-1",
            cell.manual
              ? ["inset-x-1.5 h-0.5 rounded bg-accent", above ? "-top-px" : "-bottom-px"]
              : "inset-0 bg-accent/10",
          )}
        />
      )}
    </div>
  );
}
