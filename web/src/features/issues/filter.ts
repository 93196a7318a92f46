import type { CreateIssue, Issue, Priority } from "../../api/schema";
import { dayFromToday } from "../../lib/days";

import { needsPerson } from "./vocabulary";

/** In a filter, stands for having no value. */
export const NONE = "none";

type Scalar = string | number | boolean;
/** What a filter asks of one property or one key of the metadata. */
export type Wanted = Scalar | null | (Scalar | null)[] | { from?: Scalar; to?: Scalar };

type Test = (issue: Issue) => boolean;

/** Whether a list of alternatives, or the lack of one, lets a value through. */
export function allows(list: string | undefined, value: string): boolean {
  return !list || list.split(",").includes(value);
}

const oneOf = (read: (issue: Issue) => Scalar | null | undefined) => (list: string) => {
  const values = new Set(list.split(","));
  return (issue: Issue) => values.has(String(read(issue) ?? NONE));
};

function endsOf(range: string): [string, string] {
  const [from = "", to = from] = range.split("..");
  return [from, to];
}

const onDays = (field: "start_date" | "due_date") => (range: string) => {
  const [from, to] = endsOf(range);
  return ({ [field]: day }: Issue) =>
    range === NONE ? !day : Boolean(day && day >= from && (!to || day <= to));
};

const atTimes = (field: "created_at" | "updated_at") => (range: string) => {
  const [from, to] = endsOf(range).map(Date.parse) as [number, number];
  // An open end is NaN, which nothing is before or after.
  return (issue: Issue) => !(Date.parse(issue[field]) < from || Date.parse(issue[field]) > to);
};

/** Text that is no JSON object asks nothing here, and the server says what is wrong with it. */
export function parseWanted(json = "{}"): Record<string, Wanted> {
  try {
    return { ...JSON.parse(json) };
  } catch {
    return {};
  }
}

export function isRange(wanted: Wanted): wanted is { from?: Scalar; to?: Scalar } {
  return typeof wanted === "object" && wanted !== null && !Array.isArray(wanted);
}

const holding = (field: "properties" | "metadata") => (json: string) => {
  // People's text is compared in any case, and programs' exactly.
  const anyCase = field === "properties";
  const plain = (value: unknown) =>
    (anyCase && typeof value === "string" ? value.toLowerCase() : value) as Scalar | null;
  const tests = Object.entries(parseWanted(json)).map(([key, wanted]): Test => {
    function accepts(value: Scalar | null) {
      if (!isRange(wanted)) return [wanted].flat().map(plain).includes(value);
      if (value === null) return false;
      const [from, to] = [plain(wanted.from) ?? value, plain(wanted.to) ?? value];
      return typeof from === typeof value && typeof to === typeof value && from <= value && value <= to;
    }
    return (issue) => [issue[field][key] ?? null].flat().map(plain).some(accepts);
  });
  return (issue: Issue) => tests.every((test) => test(issue));
};

/** Each parameter of `GET /api/issues` that filters, and what the server makes of it. */
const TESTS = {
  id: oneOf((issue) => issue.id),
  status: oneOf((issue) => issue.status),
  status_category: oneOf((issue) => issue.status_category),
  priority: oneOf((issue) => issue.priority),
  assignee_id: oneOf((issue) => issue.assignee_id),
  assignee_type: oneOf((issue) => issue.assignee_type),
  creator_id: oneOf((issue) => issue.creator_id),
  project_id: oneOf((issue) => issue.project_id),
  parent_issue_id: oneOf((issue) => issue.parent_issue_id),
  stage: oneOf((issue) => issue.stage),
  model: oneOf((issue) => issue.model),
  needs_person: oneOf(needsPerson),
  label_id: (list: string) => (issue: Issue) =>
    issue.labels.length === 0 ? allows(list, NONE) : issue.labels.some(({ id }) => allows(list, id)),
  title: (text: string) => (issue: Issue) => issue.title.toLowerCase().includes(text.trim().toLowerCase()),
  start_date: onDays("start_date"),
  due_date: onDays("due_date"),
  created_at: atTimes("created_at"),
  updated_at: atTimes("updated_at"),
  properties: holding("properties"),
  metadata: holding("metadata"),
};

export type Filter = Partial<Record<keyof typeof TESTS, string>>;

export const FILTER_KEYS = Object.keys(TESTS) as (keyof Filter)[];

/** Says what the server says of a filter that has been through `resolve`, so that events can patch lists. */
export function matcher(filter: Filter): Test {
  const tests = FILTER_KEYS.flatMap((key) => (filter[key] ? TESTS[key](filter[key]) : []));
  return (issue) => tests.every((test) => test(issue));
}

/** Turns `today`, `today+7` or `today-7` into a date, and leaves any other text as it is. */
export function dayOf(end: string): string {
  const relative = /^today([+-]\d{1,4})?$/.exec(end);
  return relative ? dayFromToday(Number(relative[1] ?? 0)) : end;
}

function instantOf(end: string, time: string): string {
  const instant = new Date(`${dayOf(end)}T${time}`);
  return Number.isNaN(instant.getTime()) ? end : instant.toISOString().replace(".000", "");
}

/** Replaces what depends on who is asking and where: `me`, and days, which are this browser's. */
export function resolve(filter: Filter, me: string): Filter {
  const resolved = { ...filter };
  for (const key of ["assignee_id", "creator_id"] as const) {
    if (filter[key]) resolved[key] = [...new Set(filter[key].replace(/\bme\b/g, me).split(","))].join();
  }
  for (const key of ["start_date", "due_date"] as const) {
    if (filter[key]) resolved[key] = filter[key].split("..").map(dayOf).join("..");
  }
  for (const key of ["created_at", "updated_at"] as const) {
    const [from, to] = endsOf(filter[key] ?? "");
    if (filter[key]) resolved[key] = `${instantOf(from, "00:00:00")}..${instantOf(to, "23:59:59")}`;
  }
  return resolved;
}

const only = (list?: string) => (list && list !== NONE && !list.includes(",") ? list : undefined);

/** What a new issue needs in order to pass a filter, as far as the filter leaves no choice. */
export function presetOf(filter: Filter): Partial<CreateIssue> {
  const label = only(filter.label_id);
  const preset = {
    status: only(filter.status),
    priority: only(filter.priority) as Priority | undefined,
    assignee_id: only(filter.assignee_id),
    project_id: only(filter.project_id),
    parent_issue_id: only(filter.parent_issue_id),
    label_ids: label && [label],
  };
  return Object.fromEntries(Object.entries(preset).filter(([, value]) => value));
}
