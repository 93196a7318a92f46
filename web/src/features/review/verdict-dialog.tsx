import { Trash2 } from "lucide-react";
import { toast } from "sonner";

import { api, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { Issue, Verdict } from "@/api/schema";
import type { FileDiff } from "@/features/diff/patch";
import { shortCommit } from "@/lib/format";
import { isSubmit } from "@/lib/keys";
import { IconButton } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Field, Form, Textarea } from "@/ui/form";
import { Sentence } from "@/ui/sentence";
import { Badge } from "@/ui/states";

import { Doubts } from "./doubts";
import { type ReviewDraft, isInPlace, noteKey, toComment } from "./draft";
import { t } from "./strings";
import type { Work } from "./work";

interface Props {
  issue: Issue;
  verdict: Verdict;
  /** Absent if there is nothing to merge. */
  work?: Work;
  /** The diff that is on the screen. */
  files?: FileDiff[];
  draft: ReviewDraft;
  onClose: () => void;
}

export function VerdictDialog({ issue, verdict, work, files = [], draft, onClose }: Props) {
  const once = useIdempotency();
  const approving = verdict === "approved";
  const notes = draft.notes.toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
  const empty = !approving && !draft.body.trim() && notes.length === 0;

  async function send() {
    const comments = notes.map((note) => toComment(note, files));
    const { pushed, warnings, closed } = await once(
      { verdict, body: draft.body.trim(), commits: work?.commits, comments },
      (request) => write(api.POST("/api/issues/{id}/reviews", { ...byId(issue.id), ...request })),
    );
    draft.clear();
    onClose();
    const outcome = closed
      ? t.closed(issue.identifier)
      : pushed.length > 0
        ? t.pushed(pushed.join(", "))
        : undefined;
    toast.success(t.sent[verdict], { description: outcome });
    for (const warning of warnings)
      toast.warning(<Sentence>{warning}</Sentence>, { duration: Infinity, closeButton: true });
  }

  const agents = work?.branches.map(({ agent_name }) => agent_name).join(", ");
  const approval = work ? t.approvalHint(work.commits.map(shortCommit).join(", ")) : t.approvalCloses;
  return (
    <Dialog title={t.actions[verdict]} onClose={onClose}>
      <Form action={t.actions[verdict]} disabled={empty} submit={send}>
        <p className="text-soft">{approving ? approval : t.requestHint(agents)}</p>
        {approving && work && <Doubts work={work} />}
        <Field label={approving ? t.optionalSummary : t.summary}>
          <Textarea
            value={draft.body}
            onValue={draft.setBody}
            onKeyDown={(event) => isSubmit(event) && !empty && event.currentTarget.form?.requestSubmit()}
          />
        </Field>
        {notes.length > 0 && (
          <ul aria-label={t.lineComments} className="card divide-y">
            {notes.map((note) => (
              <li key={noteKey(note)} className="flex items-start gap-2 py-2 pr-1.5 pl-3">
                <div className="min-w-0 flex-1 space-y-1">
                  <p className="flex items-center gap-2 text-xs text-muted">
                    <span className="font-mono wrap-anywhere">
                      {note.path}:{note.line}
                    </span>
                    {!isInPlace(note, files) && <Badge tone="warning">{t.notInDiff}</Badge>}
                  </p>
                  <code className="block truncate border-l-2 pl-2 font-mono text-xs text-soft">
                    {note.quote}
                  </code>
                  <p className="wrap-anywhere whitespace-pre-wrap">{note.text}</p>
                </div>
                <IconButton
                  icon={Trash2}
                  label={t.deleteComment}
                  onClick={() => draft.put({ ...note, text: "" })}
                />
              </li>
            ))}
          </ul>
        )}
      </Form>
    </Dialog>
  );
}
