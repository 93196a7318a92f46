import type { ReactNode } from "react";

import type { Issue } from "@/api/schema";
import { type Field, useFields } from "@/features/issues/fields";
import type { Order } from "@/features/issues/order";
import { issueCost } from "@/features/runs/facts";
import { ActorAvatar, ActorName } from "@/features/workspace/actor";
import { Ago } from "@/ui/time";

import { t } from "./strings";
import type { Display } from "./view";

export interface TableColumn {
  key: string;
  name: string;
  /** In rem. */
  width: number;
  order?: Order;
  /** A column is either a field that is edited in place, or only shown. */
  field?: Field;
  show?: (issue: Issue) => ReactNode;
}

const USUAL = "status,priority,assignee,project,labels,due_date";

const FIELD_COLUMNS: Partial<Record<Field, Pick<TableColumn, "width" | "order">>> = {
  status: { width: 8, order: { sort: "status" } },
  priority: { width: 7.5, order: { sort: "priority" } },
  assignee: { width: 9, order: { sort: "assignee" } },
  project: { width: 8.5, order: { sort: "project" } },
  labels: { width: 9.5, order: { sort: "label" } },
  start_date: { width: 8, order: { sort: "start_date" } },
  due_date: { width: 8, order: { sort: "due_date" } },
  parent: { width: 12 },
};

const creator = ({ creator_type: type, creator_id: id }: Issue) => (
  <>
    <ActorAvatar type={type} id={id} />
    <span className="truncate">
      <ActorName type={type} id={id} />
    </span>
  </>
);
const created = (issue: Issue) => <Ago instant={issue.created_at} />;
const active = (issue: Issue) => <Ago instant={issue.last_activity_at} />;

/** Every column that a table can have beside the title, and the keys of those that it has. */
export function useTableColumns({ columns }: Display): { all: TableColumn[]; chosen: string[] } {
  const fields = useFields().map(({ field, name, property }) => ({
    key: field,
    field,
    name,
    width: property?.type.match(/number|checkbox|date/) ? 8 : 9.5,
    ...FIELD_COLUMNS[field],
    ...(property && { order: { sort: "property" as const, sort_key: property.id } }),
  }));
  const all: TableColumn[] = [
    ...fields,
    { key: "creator", name: t.creator, width: 9.5, order: { sort: "creator" }, show: creator },
    { key: "cost", name: t.cost, width: 6, order: { sort: "cost" }, show: issueCost },
    { key: "created_at", name: t.created, width: 7, order: { sort: "created_at" }, show: created },
    { key: "last_activity_at", name: t.active, width: 8, order: { sort: "last_activity_at" }, show: active },
  ];
  return { all, chosen: (columns ?? USUAL).split(",") };
}
