import { useEffect } from "react";

import type { CreateIssue, Issue } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { onDemand } from "@/lib/on-demand";

const NewIssue = onDemand(() => import("./new-issue-dialog"), "NewIssue");

let pagePreset: Partial<CreateIssue> = {};

/** While the component is mounted, a new issue starts with these values, so that it shows on its page. */
export function usePagePreset(preset: Partial<CreateIssue>) {
  useEffect(() => {
    pagePreset = preset;
    return () => void (pagePreset = {});
  }, [preset]);
}

export function openNewIssue(preset = pagePreset, parent?: Issue) {
  openOverlay((close) => <NewIssue preset={preset} parent={parent} onClose={close} />);
}
