import type { CreateIssue, Issue } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { onDemand } from "@/lib/on-demand";

const NewIssue = onDemand(() => import("./new-issue-dialog"), "NewIssue");

export function openNewIssue(preset: Partial<CreateIssue> = {}, parent?: Issue) {
  openOverlay((close) => <NewIssue preset={preset} parent={parent} onClose={close} />);
}
