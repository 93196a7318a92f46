import type { Direction, Issue, IssueSort, Label, Property, Status } from "../../api/schema";

import { PRIORITIES } from "./vocabulary";

/** Not `updated_at`, which the server sorts more finely than it reports. */
export const SORTS = [
  "position",
  "title",
  "created_at",
  "last_activity_at",
  "start_date",
  "due_date",
  "priority",
  "status",
  "assignee",
  "creator",
  "project",
  "label",
  "stage",
  "cost",
  "property",
  "metadata",
] as const satisfies IssueSort[];

export interface Order {
  sort?: (typeof SORTS)[number];
  sort_key?: string;
  direction?: Direction;
}

/** What the workspace has defined, as some orders go by names or by places in a list. */
export interface Definitions {
  statuses: Status[];
  labels: Label[];
  properties: Property[];
  /** Of members, agents and projects, by id. */
  names: Map<string, string>;
}

export type Compare = (a: Issue, b: Issue) => number;

type Key = string | number | null | undefined;

/** By code point, as UTF-8 sorts. JavaScript's own order differs for emoji. */
function compareText(a: string, b: string): number {
  if (a === b) return 0;
  let index = 0;
  while (a[index] === b[index]) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}

/** Issues without the value come last in either direction. */
function by(read: (issue: Issue) => Key, sign: number): Compare {
  return (first, second) => {
    const [a, b] = [read(first) ?? null, read(second) ?? null];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return (
      sign * (typeof a === "number" && typeof b === "number" ? a - b : compareText(String(a), String(b)))
    );
  };
}

function inTurn(...steps: Compare[]): Compare {
  return (a, b) => steps.reduce((order, step) => order || step(a, b), 0);
}

const position = (issue: Issue) => issue.position;
const number = (issue: Issue) => issue.number;
const placed = (list: { id: string }[], ids: unknown[]) =>
  list.flatMap(({ id }, index) => (ids.includes(id) ? index : []));

/** The server's order, so that an event can put an issue in its place. */
export function comparator(
  { sort = "position", sort_key = "", direction }: Order,
  defined: Definitions,
): Compare {
  const sign = direction === "desc" ? -1 : 1;
  const byKeys = (...keys: ((issue: Issue) => Key)[]) =>
    inTurn(...[...keys, number].map((key) => by(key, sign)));

  /** Lane after lane, each in its manual order. An issue that is in several counts in the first. */
  function byLanes(lanesOf: (issue: Issue) => Key[]): Compare {
    const first = (issue: Issue) =>
      lanesOf(issue).toSorted(
        (a, b) => sign * (typeof a === "number" ? a - Number(b) : compareText(a!, String(b))),
      )[0];
    return inTurn(by(first, sign), by(position, 1), by(number, 1));
  }
  const named = (id?: string | null) =>
    id ? [`${(defined.names.get(id) ?? "A former member").toLowerCase()}\0${id}`] : [];

  switch (sort) {
    case "created_at":
      return byKeys();
    case "title":
      return byKeys((issue) => issue.title.toLowerCase());
    case "cost":
      return byKeys((issue) => issue.cost_usd_ticks);
    case "priority":
      return byKeys(
        (issue) => PRIORITIES.indexOf(issue.priority),
        (issue) => issue.status,
        position,
      );
    case "status":
      return byLanes((issue) => [defined.statuses.findIndex(({ key }) => key === issue.status)]);
    case "assignee":
    case "creator":
    case "project":
      return byLanes((issue) => named(issue[`${sort}_id`]));
    case "label":
      return byLanes((issue) =>
        placed(
          defined.labels,
          issue.labels.map(({ id }) => id),
        ),
      );
    case "metadata":
      return byKeys((issue) => issue.metadata[sort_key] as Key);
    case "property": {
      const property = defined.properties.find(({ id }) => id === sort_key);
      const held = (issue: Issue) => [issue.properties[sort_key] ?? []].flat() as Key[];
      if (property?.type.endsWith("select"))
        return byLanes((issue) => placed(property.config.options, held(issue)));
      if (property?.type.endsWith("actor"))
        return byLanes((issue) => held(issue).flatMap((actor) => named(String(actor).split(":")[1])));
      return byKeys(
        (issue) => held(issue).map((value) => (typeof value === "string" ? value.toLowerCase() : value))[0],
      );
    }
    default:
      return byKeys((issue) => issue[sort]);
  }
}
