import type { InboxEntry } from "@/api/schema";

export const FOLDERS = ["inbox", "snoozed", "archived"] as const;
export type Folder = (typeof FOLDERS)[number];

interface InboxSearch {
  folder?: Folder;
  /** The key of the issue that is open beside the list. */
  issue?: string;
  /** The id of the entry that is open, if that has no issue. */
  entry?: string;
}

export function parseInboxSearch({ folder, issue, entry }: Record<string, unknown>): InboxSearch {
  return {
    folder: FOLDERS.find((name) => name === folder),
    issue: typeof issue === "string" ? issue : undefined,
    entry: typeof entry === "string" ? entry : undefined,
  };
}

/** What opens an entry, or with none the list alone. */
export function searchFor(open?: InboxEntry): InboxSearch {
  return { issue: open?.identifier ?? undefined, entry: open?.identifier ? undefined : open?.id };
}
