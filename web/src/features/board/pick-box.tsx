import clsx from "clsx";
import { Check } from "lucide-react";

import type { Issue } from "@/api/schema";

import { togglePicked, useSelection } from "./selection";
import { t } from "./strings";

export const useIsPicked = (id: string) => useSelection(({ picked }) => picked.has(id));

/** Shows when its `group` is under the pointer. It is no tab stop, as `x` does the same. */
export function PickBox({ issue, className }: { issue: Issue; className?: string }) {
  const picked = useIsPicked(issue.id);
  return (
    <button
      type="button"
      role="checkbox"
      aria-checked={picked}
      aria-label={t.pickOne(issue.identifier)}
      tabIndex={-1}
      onClick={(event) => togglePicked(issue.id, event)}
      className={clsx(
        "z-1 grid size-6 shrink-0 place-items-center group-hover:opacity-100",
        !picked && "opacity-0",
        className,
      )}
    >
      <span
        className={clsx(
          "grid size-4 place-items-center rounded border text-white",
          picked ? "border-accent bg-accent" : "border-muted bg-raised",
        )}
      >
        {picked && <Check className="size-3 stroke-3" />}
      </span>
    </button>
  );
}
