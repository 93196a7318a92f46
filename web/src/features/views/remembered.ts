import { create } from "zustand";
import { persist } from "zustand/middleware";

import { currentWorkspace } from "@/api/session";

import { type IssueView, withoutFilters } from "./view";

const useDisplays = create<Record<string, IssueView>>()(persist(() => ({}), { name: "muster.displays" }));

const keyOf = (page: string) => `${currentWorkspace().id}${page}`;

export function rememberDisplay(page: string, view: IssueView) {
  useDisplays.setState({ [keyOf(page)]: withoutFilters(view) });
}

/** How a page was last arranged. Links to it carry this, so that a URL always means the same thing. */
export function useRememberedDisplay(): (page: string) => IssueView {
  const displays = useDisplays();
  return (page) => displays[keyOf(page)] ?? {};
}
