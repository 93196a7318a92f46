import { useMutation, useMutationState } from "@tanstack/react-query";

import type { InboxEntry, UpdateInbox } from "@/api/schema";
import { toastError } from "@/ui/states";

import { updateInbox } from "./queries";
import type { Folder } from "./search";

const mutationKey = ["inbox"];

/** Sends changes in the order they were made. */
export function useTriage() {
  return useMutation({ mutationKey, scope: { id: "inbox" }, mutationFn: updateInbox, onError: toastError })
    .mutate;
}

/** A folder's entries as they will be once the changes on their way have arrived. */
export function useTriaged(entries: InboxEntry[], folder: Folder): InboxEntry[] {
  const pending = useMutationState({
    filters: { mutationKey, status: "pending" },
    select: (mutation) => mutation.state.variables as UpdateInbox,
  });
  return entries.map((entry) => pending.reduce(changed, entry)).filter((entry) => folderOf(entry) === folder);
}

function changed(entry: InboxEntry, { ids, scope, ...marks }: UpdateInbox): InboxEntry {
  const inScope = scope === "all" || (scope === "read" && !entry.unread && !entry.need);
  if (!ids?.includes(entry.id) && !(inScope && folderOf(entry) === "inbox")) return entry;
  return {
    ...entry,
    unread: marks.unread ?? entry.unread,
    archived: marks.archived ?? (entry.archived && !marks.snoozed_until),
    snoozed_until: marks.snoozed_until === undefined ? entry.snoozed_until : marks.snoozed_until,
  };
}

function folderOf(entry: InboxEntry): Folder {
  if (entry.archived) return "archived";
  return entry.snoozed_until ? "snoozed" : "inbox";
}
