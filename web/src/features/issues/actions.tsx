import { Trash2 } from "lucide-react";

import type { Issue } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import type { Command } from "@/features/commands/registry";
import { onDemand } from "@/lib/on-demand";

import { deleteIssues, nameOf } from "./edits";
import { type Field, useFields } from "./fields";
import { t } from "./strings";

const EditOverlay = onDemand(() => import("./field-menu"), "EditOverlay");

export function openEditor(issues: Issue[], field: Field, anchor?: HTMLElement) {
  if (issues.length > 0)
    openOverlay((close) => <EditOverlay {...{ issues, field, anchor }} onDone={close} />);
}

const KEYS: Partial<Record<Field, string>> = {
  status: "s",
  priority: "p",
  assignee: "a",
  project: "Shift+p",
  labels: "t",
  due_date: "d",
};

/** The commands for whichever issues are in hand. */
export function useIssueCommands(inHand: () => Issue[]): Command[] {
  const shared = { group: t.issue, subject: () => nameOf(inHand()), available: () => inHand().length > 0 };
  const edits = useFields().map(({ field, action, icon }) => ({
    ...shared,
    label: `${action}…`,
    keys: KEYS[field],
    icon,
    run: () => openEditor(inHand(), field),
  }));
  const run = () => void deleteIssues(inHand());
  return [...edits, { ...shared, label: t.delete, keys: "$mod+Backspace", icon: Trash2, run }];
}
