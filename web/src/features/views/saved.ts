import type { View } from "@/api/schema";
import { queryOf } from "@/features/issues/lists";

import { type IssueView, displayOf, filterOf, orderOf, parseView } from "./view";

/** The filter is stored as the API takes it, so that the CLI can list the same issues. */
export function toStored(view: IssueView): Pick<View, "filter" | "display"> {
  return {
    filter: { ...queryOf(filterOf(view)), ...orderOf(view), working: view.working },
    display: { ...displayOf(view) },
  };
}

export const fromStored = ({ filter, display }: View): IssueView => parseView({ ...display, ...filter });

const text = (view: IssueView) => JSON.stringify(parseView({ ...view, layout: view.layout ?? "board" }));

export function isSameView(a: IssueView, b: IssueView): boolean {
  return text(a) === text(b);
}
