import { toast } from "sonner";
import { create } from "zustand";

import { ApiError, api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Issue, UpdateIssue } from "@/api/schema";

import { t } from "./strings";
import { STATUSES } from "./vocabulary";

interface Edit {
  id: string;
  changes: UpdateIssue;
}

/** Edits on their way. They lie over the cache and never enter it, so taking one away is its rollback. */
const usePending = create<{ edits: Edit[] }>(() => ({ edits: [] }));

export const usePendingEdits = () => usePending((pending) => pending.edits);

export function withEdits(issue: Issue, edits: Edit[]): Issue {
  return edits.reduce((shown, { id, changes }) => {
    if (id !== issue.id) return shown;
    const status_category = STATUSES.find((status) => status === changes.status) ?? shown.status_category;
    return { ...shown, ...changes, status_category } as Issue;
  }, issue);
}

let lastEdit: Promise<unknown> = Promise.resolve();

/** Shows `changes` while `send` runs. Edits are sent one at a time, so that the last one made wins. */
async function showWhile<T>(id: string, changes: UpdateIssue, send: () => Promise<T>): Promise<T> {
  const edit = { id, changes };
  usePending.setState(({ edits }) => ({ edits: [...edits, edit] }));
  try {
    const sending = lastEdit.then(send, send);
    lastEdit = sending;
    return await sending;
  } finally {
    // Queries tell their components in the next task. Until then the old value would show again.
    setTimeout(() =>
      usePending.setState(({ edits }) => ({ edits: edits.filter((other) => other !== edit) })),
    );
  }
}

function update(id: string, changes: UpdateIssue) {
  return write(api.PUT("/api/issues/{id}", { ...byId(id), body: changes }));
}

/** Applies at once, and rolls back with a message if it is refused. A `note` is posted first, as a comment. */
export async function editIssue(issue: Issue, changes: UpdateIssue, note?: string): Promise<boolean> {
  try {
    await showWhile(issue.id, changes, async () => {
      if (note) {
        // The note is for the next assignee: it must not wake the one that is leaving.
        if (issue.assignee_type === "agent")
          await update(issue.id, { assignee_type: null, assignee_id: null });
        await api.POST("/api/issues/{id}/comments", { ...byId(issue.id), body: { content: note } });
      }
      await update(issue.id, changes);
    });
    return true;
  } catch (error) {
    toast.error(t.notChanged(issue.identifier), { description: (error as Error).message });
    return false;
  }
}

export type TextField = "title" | "description";

/** New text, and the text that its author saw when they began. */
export interface Rewrite {
  base: string;
  text: string;
}

/**
 * Saves text unless someone else has changed the same field, and says whether it did.
 * Other changes also move the revision; those are no conflict.
 */
export function saveText(issue: Issue, field: TextField, { base, text }: Rewrite): Promise<boolean> {
  async function attempt(seen: Issue): Promise<boolean> {
    if ((seen[field] ?? "") !== base) return false;
    try {
      await update(seen.id, { [field]: text, expected_revision: seen.revision });
      return true;
    } catch (error) {
      const latest = error instanceof ApiError && error.body.code === "revision_conflict" && error.body.issue;
      if (latest) return attempt(latest);
      throw error;
    }
  }
  return showWhile(issue.id, { [field]: text }, () => attempt(issue));
}
