import { useMutation } from "@tanstack/react-query";
import { type Ref, useState } from "react";

import { api, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { Issue } from "@/api/schema";
import { MarkdownEditor } from "@/features/markdown/editor";
import { useUploading } from "@/features/markdown/uploading";
import { useDraft } from "@/lib/drafts";
import { Button } from "@/ui/button";
import { ErrorNote } from "@/ui/states";

import { t } from "./strings";
import { WhoWakes } from "./who-wakes";

interface ComposerProps {
  issue: Issue;
  /** The thread that it replies to. A reply box stays one line until it is used. */
  parent?: string;
  ref?: Ref<{ focus: () => void }>;
}

export function Composer({ issue, parent, ref }: ComposerProps) {
  const [draft, setDraft] = useDraft<string>(`comment.${parent ?? issue.id}`);
  const [opened, setOpened] = useState(false);
  const [skipped = [], setSkipped] = useDraft<string[]>(`skip.${parent ?? issue.id}`);
  const once = useIdempotency();
  const uploading = useUploading();
  const send = useMutation({
    mutationFn: (content: string) =>
      once({ content, parent_id: parent, skip_agent_ids: skipped }, (request) =>
        write(api.POST("/api/issues/{id}/comments", { ...byId(issue.id), ...request })),
      ),
  });
  const ready = Boolean(draft?.trim()) && !send.isPending && !uploading;

  function sent(content: string) {
    // What was typed while it travelled is the start of the next comment.
    setDraft((typed) => (typed?.startsWith(content) ? typed.slice(content.length) || undefined : typed));
    setSkipped(undefined);
    setOpened(false);
  }
  const submit = () =>
    ready &&
    send.mutateAsync(draft!).then(
      () => sent(draft!),
      () => {},
    );

  if (parent && !opened && draft === undefined) {
    return (
      <button
        type="button"
        onClick={() => setOpened(true)}
        className="w-full px-3.5 py-2 text-left text-muted hover:text-ink"
      >
        {t.replyPlaceholder}
      </button>
    );
  }
  return (
    <div className="space-y-2 px-3.5 py-3">
      <MarkdownEditor
        ref={ref}
        label={parent ? t.reply : t.comment}
        placeholder={parent ? t.replyPlaceholder : t.commentPlaceholder}
        focusOnOpen={opened}
        value={draft ?? ""}
        onChange={(text) => {
          setOpened(true);
          setDraft(text || undefined);
        }}
        onSubmit={submit}
        onEscape={parent && !draft ? () => setOpened(false) : undefined}
        actions={
          <Button
            variant={ready ? "primary" : "secondary"}
            busy={send.isPending}
            disabled={!ready}
            onClick={submit}
          >
            {parent ? t.reply : t.comment}
          </Button>
        }
      />
      <WhoWakes
        {...{ issue, parent, skipped }}
        draft={draft ?? ""}
        onSkip={(ids) => setSkipped(ids.length > 0 ? ids : undefined)}
      />
      <ErrorNote error={send.error} />
    </div>
  );
}
