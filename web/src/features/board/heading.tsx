import clsx from "clsx";
import { ChevronRight, Plus } from "lucide-react";
import { create } from "zustand";

import type { CreateIssue } from "@/api/schema";
import { openNewIssue } from "@/features/issues/new-issue";
import type { Choice } from "@/features/issues/choices";
import { presetOf } from "@/features/issues/filter";
import { IconButton } from "@/ui/button";

import type { Group } from "./groups";
import { t } from "./strings";

/** The sections and swimlanes that have been closed, until the page is loaded again. */
export const useCollapsed = create<Record<string, boolean>>(() => ({}));

/** Tells apart the "none" of one field from another's. */
export const collapseKey = ({ value, change }: Choice) => `${Object.keys(change)} ${value}`;

function Name({ choice, total }: { choice: Choice; total?: number }) {
  return (
    <>
      {choice.icon}
      <span className="truncate font-medium">{choice.label}</span>{" "}
      <span className="text-muted tabular-nums">{total?.toLocaleString()}</span>
    </>
  );
}

export function NewInGroup({ group: { choice, listing } }: { group: Group }) {
  const preset = { ...presetOf(listing), ...(choice.change as Partial<CreateIssue>) };
  return <IconButton icon={Plus} label={t.newIn(choice.label)} onClick={() => openNewIssue(preset)} />;
}

export function ColumnHeading({ group }: { group: Group }) {
  return (
    <div className="flex h-10 shrink-0 items-center pr-1.5 pl-3">
      <h2 className="flex min-w-0 flex-1 items-center gap-2">
        <Name choice={group.choice} total={group.total} />
      </h2>
      <NewInGroup group={group} />
    </div>
  );
}

export function CollapsingHeading({ choice, total }: { choice: Choice; total?: number }) {
  const key = collapseKey(choice);
  const collapsed = useCollapsed((all) => all[key]);
  return (
    <h2 className="min-w-0">
      <button
        type="button"
        aria-expanded={!collapsed}
        onClick={() => useCollapsed.setState({ [key]: !collapsed })}
        className="flex h-8 max-w-full items-center gap-2 rounded-md pr-2 pl-1"
      >
        <ChevronRight className={clsx("text-muted transition-transform", !collapsed && "rotate-90")} />
        <Name choice={choice} total={total} />
      </button>
    </h2>
  );
}
