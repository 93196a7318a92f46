import clsx from "clsx";
import { List, ListFilter, SlidersHorizontal, SquareKanban, Table2 } from "lucide-react";
import { type ReactNode, Suspense, useRef, useState } from "react";

import type { Group } from "@/features/board/groups";
import { t } from "@/features/board/strings";
import { useCommands } from "@/features/commands/registry";
import type { Filter } from "@/features/issues/filter";
import { isWorking } from "@/features/runs/facts";
import { useActiveRuns } from "@/features/runs/queries";
import { onDemand } from "@/lib/on-demand";
import { Button } from "@/ui/button";
import { SEGMENT, SEGMENTS } from "@/ui/segments";

import { type IssueView, LAYOUTS, arrangementOf, filterOf } from "./view";

const FilterChips = onDemand(() => import("./filter-chips"), "FilterChips");
const FilterPanel = onDemand(() => import("./filter-menu"), "FilterPanel");
const DisplayPanel = onDemand(() => import("./display-menu"), "DisplayPanel");

const LAYOUT_ICONS = { board: SquareKanban, list: List, table: Table2 };

export interface ViewProps {
  view: IssueView;
  onChange: (view: IssueView) => void;
}

interface ToolbarProps extends ViewProps {
  tabs?: ReactNode;
  scope?: Filter;
  groups?: Group[];
}

export function Toolbar({ tabs, scope, groups = [], ...state }: ToolbarProps) {
  const { view, onChange } = state;
  const [panel, setPanel] = useState<{ Content: typeof FilterPanel; anchor: HTMLElement }>();
  const filterButton = useRef<HTMLButtonElement>(null);
  const displayButton = useRef<HTMLButtonElement>(null);
  const openFilter = () => setPanel({ Content: FilterPanel, anchor: filterButton.current! });
  const openDisplay = () => setPanel({ Content: DisplayPanel, anchor: displayButton.current! });
  const current = arrangementOf(view).layout;

  const group = t.view;
  useCommands([
    { group, label: `${t.filter}…`, keys: "f", icon: ListFilter, run: openFilter },
    { group, label: `${t.display}…`, keys: "Shift+v", icon: SlidersHorizontal, run: openDisplay },
    ...LAYOUTS.map((layout, index) => ({
      group,
      label: t.showAs(t.layouts[layout]),
      keys: String(index + 1),
      icon: LAYOUT_ICONS[layout],
      run: () => onChange({ ...view, layout }),
    })),
  ]);

  return (
    <div className="flex shrink-0 flex-wrap items-center gap-1.5 px-3 py-2.5">
      {tabs && <div className="flex max-md:w-full">{tabs}</div>}
      <WorkingFilter {...state} groups={groups} />
      {Object.keys(filterOf(view)).length > 0 && (
        <div className="flex flex-wrap gap-1.5 max-md:order-last max-md:w-full md:contents">
          <Suspense>
            <FilterChips {...state} />
          </Suspense>
        </div>
      )}
      <Button
        ref={filterButton}
        variant="pill"
        aria-haspopup="dialog"
        className="border-dashed"
        onClick={openFilter}
      >
        <ListFilter className="size-3.5" />
        {t.filter}
      </Button>
      <div className="ml-auto flex gap-1.5">
        <div role="group" aria-label={t.layout} className={SEGMENTS}>
          {LAYOUTS.map((layout) => {
            const Icon = LAYOUT_ICONS[layout];
            return (
              <button
                key={layout}
                type="button"
                aria-pressed={layout === current}
                className={SEGMENT}
                onClick={() => onChange({ ...view, layout })}
              >
                <Icon className="size-3.5" />
                <span className="max-lg:sr-only">{t.layouts[layout]}</span>
              </button>
            );
          })}
        </div>
        <Button
          ref={displayButton}
          variant="pill"
          aria-haspopup="dialog"
          className="rounded-lg!"
          onClick={openDisplay}
        >
          <SlidersHorizontal className="size-3.5" />
          <span className="max-md:sr-only">{t.display}</span>
        </Button>
      </div>
      <Suspense>
        {panel && (
          <panel.Content {...state} scope={scope} anchor={panel.anchor} onClose={() => setPanel(undefined)} />
        )}
      </Suspense>
    </div>
  );
}

/** Counts the agents at work on this view's issues, or on any if not all of those are loaded. */
function WorkingFilter({ view, onChange, groups }: ViewProps & { groups: Group[] }) {
  const isHere = (id?: string | null) =>
    groups.some(({ issues, hasMore }) => hasMore || issues.some((issue) => issue.id === id));
  const runs = useActiveRuns().filter((run) => isWorking(run) && isHere(run.issue_id));
  const agents = new Set(runs.map((run) => run.agent_id));
  return (
    <Button
      variant="pill"
      aria-pressed={view.working ?? false}
      onClick={() => onChange({ ...view, working: view.working ? undefined : true })}
    >
      <span
        className={clsx(
          "size-2 rounded-full",
          agents.size > 0 ? "animate-pulse bg-progress" : "bg-line-strong",
        )}
      />
      {t.working(agents.size)}
    </Button>
  );
}
