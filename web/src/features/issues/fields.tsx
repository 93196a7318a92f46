import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import {
  CalendarClock,
  CalendarDays,
  CircleDot,
  CircleUserRound,
  CornerLeftUp,
  FolderGit2,
  type LucideIcon,
  SignalHigh,
  Tag,
} from "lucide-react";
import type { ReactNode } from "react";

import type { Issue, Property } from "@/api/schema";
import { LabelChips, useCurrentLabels } from "@/features/fields/chips";
import { PROPERTY_ICONS, PropertyValue, listOf } from "@/features/fields/property-value";
import { StatusName, useProperties } from "@/features/fields/queries";
import { useProjects } from "@/features/projects/queries";
import { ActorAvatar, ActorName } from "@/features/workspace/actor";
import { dayFromToday } from "@/lib/days";
import { formatDate } from "@/lib/format";

import { PriorityIcon, StatusIcon } from "./icons";
import { issueQuery } from "./queries";
import { t } from "./strings";
import { isClosed } from "./vocabulary";

export const FIELD_ICONS = {
  status: CircleDot,
  priority: SignalHigh,
  assignee: CircleUserRound,
  project: FolderGit2,
  labels: Tag,
  start_date: CalendarDays,
  due_date: CalendarClock,
  parent: CornerLeftUp,
};

export type BuiltInField = keyof typeof FIELD_ICONS;
/** What is changed from a menu: on the issue page, in a table, in the new-issue dialog and by shortcut. */
export type Field = BuiltInField | `property:${string}`;

export type FieldValues = Pick<
  Issue,
  | "status"
  | "status_category"
  | "priority"
  | "assignee_type"
  | "assignee_id"
  | "project_id"
  | "parent_issue_id"
  | "start_date"
  | "due_date"
  | "labels"
  | "properties"
>;

export interface FieldInfo {
  field: Field;
  name: string;
  /** What its menu is called, such as "Change status". */
  action: string;
  icon: LucideIcon;
  property?: Property;
}

/** The built-in fields, then the workspace's own properties. */
export function useFields(): FieldInfo[] {
  const builtIn = (Object.keys(FIELD_ICONS) as BuiltInField[]).map((field) => ({
    field,
    name: t.fields[field],
    action: t.change[field],
    icon: FIELD_ICONS[field],
  }));
  const custom = useProperties().map((property) => ({
    field: `property:${property.id}` as const,
    name: property.name,
    action: t.set(property.name),
    icon: PROPERTY_ICONS[property.type],
    property,
  }));
  return [...builtIn, ...custom];
}

export function useField(field: Field): FieldInfo | undefined {
  return useFields().find((info) => info.field === field);
}

export function isOverdue({ due_date, status_category }: FieldValues): boolean {
  return Boolean(due_date && due_date < dayFromToday(0) && !isClosed(status_category));
}

const text = (content: ReactNode, className?: string | false) => (
  <span className={clsx("truncate", className)}>{content}</span>
);

interface FieldValueProps {
  field: Field;
  values: FieldValues;
  /** Under a heading that names the field: nothing is shown but a value. */
  bare?: boolean;
}

/** An icon and a value, for the inside of a button. */
export function FieldValue({ field, values, bare }: FieldValueProps) {
  const info = useField(field);
  const project = useProjects().find(({ id }) => id === values.project_id);
  const labels = useCurrentLabels(values.labels);
  if (!info) return null;
  const { name, icon: Icon, property } = info;

  function look(): { icon?: ReactNode; value?: ReactNode; unset?: string } {
    const { status, priority, assignee_type: type, assignee_id: id, start_date, due_date } = values;
    switch (field) {
      case "status":
        return { icon: <StatusIcon status={status} />, value: text(<StatusName status={status} />) };
      case "priority":
        return { icon: <PriorityIcon priority={priority} />, value: text(t.priorities[priority]) };
      case "assignee":
        return type
          ? { icon: <ActorAvatar type={type} id={id} />, value: text(<ActorName type={type} id={id} />) }
          : { unset: t.unassigned };
      case "project":
        return { value: project && text(project.title), unset: t.noProject };
      case "labels":
        return { value: labels.length > 0 && <LabelChips labels={labels} most={bare ? 1 : 2} /> };
      case "start_date":
        return {
          value: start_date && text(bare ? formatDate(start_date) : t.starts(formatDate(start_date))),
        };
      case "due_date": {
        const day = due_date && formatDate(due_date);
        return { value: day && text(bare ? day : t.due(day), isOverdue(values) && "text-danger") };
      }
      case "parent":
        return { value: values.parent_issue_id && text(<IssueName id={values.parent_issue_id} />) };
      default: {
        const value = values.properties[property!.id];
        return {
          value: listOf(value).length > 0 && (
            <>
              {!bare && (
                <span aria-hidden className="max-w-[50%] shrink-0 truncate text-muted">
                  {name}
                </span>
              )}
              <PropertyValue property={property!} value={value} />
            </>
          ),
        };
      }
    }
  }

  const { icon, value, unset } = look();
  return (
    <>
      {(value || unset || bare) && <span className="sr-only">{name}: </span>}
      {(icon || !bare) && (
        <span className="grid w-5 shrink-0 place-items-center">
          {icon ?? <Icon className="text-muted" />}
        </span>
      )}
      {value || (!bare && text(unset ?? name, "text-muted"))}
    </>
  );
}

export function IssueName({ id }: { id: string }) {
  const issue = useQuery(issueQuery(id)).data;
  return issue && `${issue.identifier} ${issue.title}`;
}
