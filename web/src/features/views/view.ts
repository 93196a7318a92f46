import { FILTER_KEYS, type Filter } from "@/features/issues/filter";
import { type Order, SORTS } from "@/features/issues/order";
import { GROUPINGS, type Grouping } from "@/features/issues/vocabulary";

export const LAYOUTS = ["board", "list", "table"] as const;
export type Layout = (typeof LAYOUTS)[number];

export interface Display {
  layout?: Layout;
  /** A board's columns, or the sections of a list or table. */
  group?: Grouping | "none";
  /** A board's swimlanes. */
  lanes?: Grouping;
  /** A table's, separated by commas. */
  columns?: string;
}

/** Which issues are shown and how. The URL holds it, under the names that the API gives its filters. */
export type IssueView = Filter & Order & Display & { working?: true };

const oneOf = <T>(known: readonly T[], value: unknown) => known.find((candidate) => candidate === value);

/** The router reads `title=404` as a number, and `properties={…}` as an object. */
function text(value: unknown): string | undefined {
  if (value === undefined || value === null || value === "") return undefined;
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Every key is present, as the router lays the result over what the URL says. */
export function parseView(raw: Record<string, unknown>): IssueView {
  const groupings = Object.keys(GROUPINGS) as Grouping[];
  return {
    layout: oneOf(LAYOUTS, raw.layout),
    group: oneOf([...groupings, "none" as const], raw.group),
    lanes: oneOf(groupings, raw.lanes),
    columns: text(raw.columns),
    sort: oneOf(SORTS, raw.sort === "updated_at" ? "last_activity_at" : raw.sort),
    sort_key: text(raw.sort_key),
    direction: oneOf(["asc", "desc"] as const, raw.direction),
    working: raw.working === true || undefined,
    ...Object.fromEntries(FILTER_KEYS.map((key) => [key, text(raw[key])])),
  };
}

export function filterOf(view: IssueView): Filter {
  return Object.fromEntries(FILTER_KEYS.flatMap((key) => (view[key] ? [[key, view[key]]] : [])));
}

export const orderOf = ({ sort, sort_key, direction }: IssueView): Order => ({ sort, sort_key, direction });

export function displayOf({ layout, group, lanes, columns }: IssueView): Display {
  return { layout, group, lanes, columns };
}

export const withoutFilters = (view: IssueView): IssueView => ({ ...displayOf(view), ...orderOf(view) });
export const isFiltered = (view: IssueView) =>
  Boolean(view.working) || Object.keys(filterOf(view)).length > 0;

/** The display with its defaults filled in, and without what the layout cannot show. */
export function arrangementOf({ layout = "board", group, lanes }: Display) {
  const usual = layout === "table" ? undefined : "status";
  const by: Grouping | undefined =
    group === "none" ? (layout === "board" ? usual : undefined) : (group ?? usual);
  return { layout, by, lanes: layout === "board" && lanes !== by ? lanes : undefined };
}
