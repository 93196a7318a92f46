import { liveQuery, queryClient } from "@/api/cache";
import { api, body } from "@/api/client";
import { write } from "@/api/live";
import type { Event, InboxEntry, InboxList, UpdateInbox, UpdateInboxPreferences } from "@/api/schema";

import type { Folder } from "./search";

const PAGE = 100;

const isAboutInbox = (event: Event) => event.subject_type === "inbox";

/** An entry also shows its issue's title and status, and the start of a comment. */
function outdates(event: Event, { entries }: InboxList): boolean {
  const isShown = ({ issue_id, comment_id }: InboxEntry) => [issue_id, comment_id].includes(event.subject_id);
  return isAboutInbox(event) || entries.some(isShown);
}

export function folderQuery(folder: Folder, pages: number) {
  const read = (page: number) =>
    body(api.GET("/api/inbox", { params: { query: { folder, limit: PAGE, offset: page * PAGE } } }));
  return liveQuery<InboxList>({
    key: ["inbox", "folder", folder, pages],
    async load() {
      const lists = await Promise.all(Array.from({ length: pages }, (_, page) => read(page)));
      // An entry that moves while they are read can be on two pages.
      const byId = new Map(lists.flatMap(({ entries }) => entries).map((entry) => [entry.id, entry]));
      return { entries: [...byId.values()], total: lists[0]!.total };
    },
    staleAfter: outdates,
  });
}

export const unreadQuery = liveQuery({
  key: ["inbox", "unread"],
  load: () => body(api.GET("/api/inbox", { params: { query: { unread: true } } })),
  staleAfter: isAboutInbox,
});

export const preferencesQuery = liveQuery({
  key: ["inbox", "preferences"],
  load: () => body(api.GET("/api/inbox/preferences")),
  staleAfter: isAboutInbox,
});

/** Resolves once what is on screen has been read again, so that an optimistic change can be lifted. */
async function change(call: Promise<{ data?: unknown }>) {
  await write(call);
  await queryClient.invalidateQueries({ queryKey: ["inbox"] });
}

export const updateInbox = (changes: UpdateInbox) => change(api.PATCH("/api/inbox", { body: changes }));

export const updatePreferences = (changes: UpdateInboxPreferences) =>
  change(api.PATCH("/api/inbox/preferences", { body: changes }));
