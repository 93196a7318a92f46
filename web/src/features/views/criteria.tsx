import {
  Braces,
  CalendarPlus,
  CircleAlert,
  CircleUserRound,
  Cpu,
  Hash,
  History,
  ListOrdered,
  type LucideIcon,
  PenLine,
  Shapes,
  Type,
} from "lucide-react";

import type { Property } from "@/api/schema";
import { SwatchIcon } from "@/features/fields/chips";
import { parseValue, usePropertyOptions } from "@/features/fields/property-editor";
import { useLabels } from "@/features/fields/queries";
import { noneFirst, useChoices } from "@/features/issues/choices";
import { type BuiltInField, useFields } from "@/features/issues/fields";
import { type Filter, NONE, type Wanted, dayOf, isRange, parseWanted } from "@/features/issues/filter";
import { CategoryIcon } from "@/features/issues/icons";
import { t as issues } from "@/features/issues/strings";
import { CATEGORIES } from "@/features/issues/vocabulary";
import type { Option } from "@/ui/picker";

import { t } from "./strings";

/** Something to filter by. Its value is text: options joined by commas, a range such as `A..B`, or words. */
export interface Criterion {
  key: string;
  name: string;
  icon: LucideIcon;
  kind: "options" | "option" | "issue" | "days ahead" | "days past" | "numbers" | "words";
  options?: Option[];
  /** Has a chip when a saved view holds it, but is not offered. */
  hidden?: boolean;
  read: (filter: Filter) => string | undefined;
  write: (filter: Filter, value?: string) => Filter;
}

function parameter(key: keyof Filter, looks: Omit<Criterion, "key" | "read" | "write">): Criterion {
  return { key, ...looks, read: (filter) => filter[key], write: (_, value) => ({ [key]: value }) };
}

/** Every property shares one parameter, which holds JSON. */
function ofProperty(property: Property, icon: LucideIcon, options?: Option[]): Criterion {
  const { id, name, type } = property;
  const kind = options ? "options" : type === "date" ? "days ahead" : type === "number" ? "numbers" : "words";
  const one = (text: string) => parseValue(property, type === "date" ? dayOf(text) : text);
  function parse(value: string): Wanted {
    if (kind === "options") return value.split(",").map(one);
    if (kind === "words" || !value.includes("..")) return one(value);
    const [from = "", to = ""] = value.split("..");
    return { from: one(from) ?? undefined, to: one(to) ?? undefined };
  }
  return {
    key: id,
    name,
    icon,
    kind,
    options: options && [
      { value: NONE, label: issues.notSet, icon: options[0]?.icon && <span className="size-4" /> },
      ...options,
    ],
    read({ properties }) {
      const wanted = parseWanted(properties)[id];
      if (wanted === undefined) return undefined;
      if (isRange(wanted)) return `${wanted.from ?? ""}..${wanted.to ?? ""}`;
      return [wanted]
        .flat()
        .map((one) => one ?? NONE)
        .join();
    },
    write({ properties }, value) {
      const json = JSON.stringify({ ...parseWanted(properties), [id]: value && parse(value) });
      return { properties: json === "{}" ? undefined : json };
    },
  };
}

export function useCriteria(): Criterion[] {
  const choices = useChoices();
  const fields = useFields();
  const optionsOf = usePropertyOptions();
  const labels = useLabels().map(({ id, name, color }) => ({
    value: id,
    label: name,
    icon: <SwatchIcon color={color} />,
  }));
  const me = { value: "me", label: t.me, icon: <CircleUserRound className="size-5 text-muted" /> };
  const actors = [me, ...noneFirst(choices.assignee)];

  function field(name: BuiltInField, key: keyof Filter, kind: Criterion["kind"], options?: Option[]) {
    const info = fields.find((candidate) => candidate.field === name)!;
    return parameter(key, { name: info.name, icon: info.icon, kind, options });
  }
  return [
    field("status", "status", "options", choices.status),
    field("priority", "priority", "options", choices.priority),
    field("assignee", "assignee_id", "options", actors),
    field("project", "project_id", "options", noneFirst(choices.project)),
    field("labels", "label_id", "options", [
      { value: NONE, label: t.noLabels, icon: <span className="size-4" /> },
      ...labels,
    ]),
    parameter("title", { name: issues.title, icon: Type, kind: "words" }),
    parameter("creator_id", {
      name: t.creator,
      icon: PenLine,
      kind: "options",
      options: actors.filter(({ value }) => value !== NONE),
    }),
    field("due_date", "due_date", "days ahead"),
    field("start_date", "start_date", "days ahead"),
    parameter("created_at", { name: t.created, icon: CalendarPlus, kind: "days past" }),
    parameter("updated_at", { name: t.updated, icon: History, kind: "days past" }),
    field("parent", "parent_issue_id", "issue"),
    ...fields.flatMap(({ property, icon }) =>
      property ? ofProperty(property, icon, optionsOf(property)) : [],
    ),
    parameter("needs_person", {
      name: t.needsPerson,
      icon: CircleAlert,
      kind: "option",
      options: [
        { value: "true", label: issues.yes },
        { value: "false", label: issues.no },
      ],
    }),
    parameter("status_category", {
      name: t.category,
      icon: Shapes,
      kind: "options",
      options: CATEGORIES.map((value) => ({
        value,
        label: issues.statuses[value],
        icon: <CategoryIcon category={value} />,
      })),
    }),
    parameter("assignee_type", {
      name: t.assigneeKind,
      icon: CircleUserRound,
      kind: "option",
      options: [
        { value: "agent", label: issues.agents },
        { value: "squad", label: issues.squads },
        { value: "member", label: issues.people },
      ],
    }),
    parameter("stage", { name: t.stage, icon: ListOrdered, kind: "words" }),
    parameter("model", { name: t.model, icon: Cpu, kind: "words" }),
    parameter("id", { name: t.chosenIssues, icon: Hash, kind: "words", hidden: true }),
    parameter("metadata", { name: t.metadata, icon: Braces, kind: "words", hidden: true }),
  ];
}
