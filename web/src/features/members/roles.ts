import type { Role } from "@/api/schema";

import { t } from "./strings";

/** Whether someone who is `mine` may give or take `role`. */
export function mayManage(mine: Role | undefined, role: Role): boolean {
  return mine === "owner" || (mine === "admin" && role !== "owner");
}

export function roleOptions(mine: Role | undefined) {
  return (["member", "admin", "owner"] as const).map((value) => ({
    value,
    label: t.roles[value],
    note: t.roleNotes[value],
    disabled: !mayManage(mine, value),
  }));
}
