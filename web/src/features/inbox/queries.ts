import { useQueries } from "@tanstack/react-query";

import { liveQuery, queryClient } from "@/api/cache";
import { api, body } from "@/api/client";
import { write } from "@/api/live";
import type { Event, InboxEntry, InboxList, UpdateInbox, UpdateInboxPreferences } from "@/api/schema";

import type { Folder } from "./search";

const PAGE = 100;

const isAboutInbox = (event: Event) => event.subject_type === "inbox";

/** An entry also shows its issue's title and status, and the start of a comment. */
function outdates(event: Event, { entries }: InboxList): boolean {
  const isShown = ({ issue_id, comment_id }: InboxEntry) =>
    issue_id === event.subject_id || comment_id === event.subject_id;
  return isAboutInbox(event) || entries.some(isShown);
}

function pageQuery(folder: Folder, page: number) {
  return liveQuery({
    key: ["inbox", "folder", folder, page],
    load: () =>
      body(api.GET("/api/inbox", { params: { query: { folder, limit: PAGE, offset: page * PAGE } } })),
    staleAfter: outdates,
  });
}

/** Each page is a query of its own, so that one more page, or a change to one issue, costs one request. */
export function useFolder(folder: Folder, count: number) {
  const pages = useQueries({ queries: Array.from({ length: count }, (_, page) => pageQuery(folder, page)) });
  // An entry that moves between two reads can be on two pages.
  const byId = new Map(pages.flatMap(({ data }) => data?.entries ?? []).map((entry) => [entry.id, entry]));
  return { first: pages[0]!, last: pages.at(-1)!, entries: [...byId.values()], asked: count * PAGE };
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
