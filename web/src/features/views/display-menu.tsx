import { ArrowDownWideNarrow, ArrowUpNarrowWide } from "lucide-react";
import { type ReactNode, useId } from "react";

import type { Order } from "@/features/issues/order";
import { t as issues } from "@/features/issues/strings";
import { GROUPINGS, type Grouping } from "@/features/issues/vocabulary";
import { t as board } from "@/features/board/strings";
import { useIsPhone } from "@/lib/hooks";
import { Button, IconButton } from "@/ui/button";
import { Panel, Select } from "@/ui/picker";

import type { ViewPanelProps } from "./filter-menu";
import { t } from "./strings";
import { useTableColumns } from "./table-columns";
import { type IssueView, arrangementOf, orderOf } from "./view";

const nameOf = ({ sort = "position", sort_key = "" }: Order) => `${sort} ${sort_key}`;

export function DisplayPanel({ view, onChange, anchor, onClose }: ViewPanelProps) {
  const { layout, by, lanes } = arrangementOf(view);
  const { all, chosen } = useTableColumns(view);
  const isPhone = useIsPhone();
  const set = (changes: IssueView) => onChange({ ...view, ...changes });

  const none = { value: "none" as const, label: t.none };
  const groupings = (Object.keys(GROUPINGS) as Grouping[]).map((value) => ({
    value,
    label: issues.fields[value],
  }));
  const orders = [
    { name: t.manual, order: {} },
    { name: issues.title, order: { sort: "title" as const } },
    ...all,
  ].flatMap(({ name, order }) => (order ? { value: nameOf(order), label: name, order } : []));
  const descending = view.direction === "desc";

  function toggle(key: string) {
    const keys = all
      .map((column) => column.key)
      .filter((other) => chosen.includes(other) !== (other === key));
    set({ columns: keys.join() || "none" });
  }

  return (
    <Panel label={board.display} anchor={anchor} onClose={onClose}>
      <div className="space-y-2 p-3">
        <Setting label={layout === "board" && !isPhone ? t.boardColumns : t.grouping}>
          {(labelled) => (
            <Select
              {...labelled}
              options={layout === "board" ? groupings : [none, ...groupings]}
              value={by ?? "none"}
              onPick={(group) => set({ group })}
            />
          )}
        </Setting>
        {layout === "board" && !isPhone && (
          <Setting label={t.swimlanes}>
            {(labelled) => (
              <Select
                {...labelled}
                options={[none, ...groupings.filter(({ value }) => value !== by)]}
                value={lanes ?? "none"}
                onPick={(picked) => set({ lanes: picked === "none" ? undefined : picked })}
              />
            )}
          </Setting>
        )}
        <Setting label={t.order}>
          {(labelled) => (
            <>
              <Select
                {...labelled}
                options={orders}
                value={nameOf(view)}
                onPick={(picked) => set(orderOf(orders.find(({ value }) => value === picked)!.order))}
              />
              {view.sort && (
                <IconButton
                  icon={descending ? ArrowDownWideNarrow : ArrowUpNarrowWide}
                  label={descending ? t.descending : t.ascending}
                  onClick={() => set({ direction: descending ? undefined : "desc" })}
                />
              )}
            </>
          )}
        </Setting>
      </div>
      {layout === "table" && (
        <div role="group" aria-label={t.tableColumns} className="border-t p-3">
          <h2 className="mb-2 text-soft">{t.tableColumns}</h2>
          <div className="flex flex-wrap gap-1.5">
            {all.map(({ key, name }) => (
              <Button
                key={key}
                variant="pill"
                aria-pressed={chosen.includes(key)}
                onClick={() => toggle(key)}
              >
                <span className="truncate">{name}</span>
              </Button>
            ))}
          </div>
        </div>
      )}
    </Panel>
  );
}

interface SettingProps {
  label: string;
  children: (labelled: { id: string; label: string }) => ReactNode;
}

function Setting({ label, children }: SettingProps) {
  const id = useId();
  return (
    <div className="flex items-center gap-1">
      <label htmlFor={id} className="w-22 shrink-0 text-soft">
        {label}
      </label>
      {children({ id, label })}
    </div>
  );
}
