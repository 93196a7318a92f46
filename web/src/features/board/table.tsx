import clsx from "clsx";
import { ArrowDown, ArrowUp } from "lucide-react";
import { type ReactNode, memo } from "react";

import type { Issue } from "@/api/schema";
import { FieldValue } from "@/features/issues/fields";
import type { Order } from "@/features/issues/order";
import { t as issues } from "@/features/issues/strings";
import { type TableColumn, useTableColumns } from "@/features/views/table-columns";
import type { IssueView } from "@/features/views/view";
import { useIsPhone } from "@/lib/hooks";

import { Progress } from "./facts";
import type { Group } from "./groups";
import { PickBox } from "./pick-box";
import { EditButton, IssueRow, TitleLink } from "./row";
import { Rows } from "./rows";
import { keyWidth, useSections } from "./sections";
import { t } from "./strings";

/** The title stays in sight while the other columns scroll, where there is room. */
const TITLE = "z-1 flex h-full min-w-0 flex-1 items-center bg-inherit max-md:relative md:sticky md:left-0";
const CELL = "flex size-full items-center gap-1.5 overflow-hidden px-2.5 text-left";

interface TableProps {
  groups: Group[];
  view: IssueView;
  onSort: (order: Order) => void;
}

export function Table({ groups, view, onSort }: TableProps) {
  const { all, chosen } = useTableColumns(view);
  const columns = all.filter(({ key }) => chosen.includes(key));
  const titleRem = useIsPhone() ? 15 : 25;
  const rows = useSections(groups, {
    row: (issue) => <Line issue={issue} columns={columns} />,
    wide: (content) => (
      <div role="row">
        <div role="cell">{content}</div>
      </div>
    ),
  });

  const content = (
    <div role="row" className="flex h-full border-y bg-surface text-xs font-medium text-muted">
      <Heading order={{ sort: "title" }} {...{ view, onSort }} className={clsx(TITLE, "pl-6.5")}>
        {issues.title}
      </Heading>
      {columns.map(({ key, name, width, order }) => (
        <Heading key={key} {...{ order, view, onSort, width }} className="shrink-0">
          {name}
        </Heading>
      ))}
    </div>
  );
  return (
    <Rows
      role="table"
      aria-label={t.layouts.table}
      name={`table ${location.href}`}
      rowHeight={40}
      rows={rows}
      header={{ height: 34, content }}
      style={{
        ...keyWidth(groups),
        minWidth: `${columns.reduce((sum, { width }) => sum + width, titleRem)}rem`,
      }}
    />
  );
}

interface HeadingProps extends Omit<TableProps, "groups"> {
  order?: Order;
  width?: number;
  className: string;
  children: ReactNode;
}

/** A click sorts by the column, a second reverses it, and a third goes back to the manual order. */
function Heading({ order, view, onSort, width, className, children }: HeadingProps) {
  const sorted = order && order.sort === view.sort && order.sort_key === view.sort_key;
  const descending = sorted && view.direction === "desc";
  const Arrow = descending ? ArrowDown : ArrowUp;
  const label = <span className="truncate">{children}</span>;
  return (
    <div
      role="columnheader"
      aria-sort={sorted ? (descending ? "descending" : "ascending") : undefined}
      className={className}
      style={{ width: width && `${width}rem` }}
    >
      {order ? (
        <button
          type="button"
          onClick={() => onSort(descending ? {} : { ...order, direction: sorted ? "desc" : undefined })}
          className={clsx(CELL, "hover:text-ink", sorted && "text-ink")}
        >
          {label}
          {sorted && <Arrow className="size-3" />}
        </button>
      ) : (
        <div className={CELL}>{label}</div>
      )}
    </div>
  );
}

const keysOf = (columns: TableColumn[]) => columns.map(({ key }) => key).join();

const Line = memo(
  function Line({ issue, columns }: { issue: Issue; columns: TableColumn[] }) {
    return (
      <IssueRow role="row" issue={issue}>
        <div role="cell" className={clsx(TITLE, "gap-1 pr-2 pl-2")}>
          <PickBox issue={issue} className="pointer-coarse:opacity-100" />
          <span className="min-w-(--key) shrink-0 text-xs text-muted tabular-nums max-md:hidden">
            {issue.identifier}
          </span>
          <TitleLink issue={issue} />
          <Progress issue={issue} size="icon" />
        </div>
        {columns.map(({ key, width, field, show }) => (
          <div key={key} role="cell" className="h-full shrink-0 text-soft" style={{ width: `${width}rem` }}>
            {field ? (
              <EditButton issue={issue} field={field} className={CELL}>
                <FieldValue bare field={field} values={issue} />
              </EditButton>
            ) : (
              <div className={clsx(CELL, "tabular-nums")}>{show?.(issue)}</div>
            )}
          </div>
        ))}
      </IssueRow>
    );
  },
  (a, b) => a.issue === b.issue && keysOf(a.columns) === keysOf(b.columns),
);
