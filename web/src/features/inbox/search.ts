export const FOLDERS = ["inbox", "snoozed", "archived"] as const;
export type Folder = (typeof FOLDERS)[number];

interface InboxSearch {
  folder?: Folder;
  /** The key of the issue that is open beside the list. */
  issue?: string;
}

export function parseInboxSearch({ folder, issue }: Record<string, unknown>): InboxSearch {
  return {
    folder: FOLDERS.find((name) => name === folder),
    issue: typeof issue === "string" ? issue : undefined,
  };
}
