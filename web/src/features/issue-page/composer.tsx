import { useMutation, useQuery } from "@tanstack/react-query";
import { type Ref, useState } from "react";

import { api, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { Issue } from "@/api/schema";
import { useAvailability } from "@/features/agents/availability";
import { agentsQuery } from "@/features/agents/queries";
import { MarkdownEditor } from "@/features/markdown/editor";
import { useUploading } from "@/features/markdown/uploading";
import { useActiveRuns } from "@/features/runs/queries";
import { useDraft } from "@/lib/drafts";
import { Button } from "@/ui/button";
import { ErrorNote } from "@/ui/states";

import { t } from "./strings";

interface ComposerProps {
  issue: Issue;
  /** The thread that it replies to. A reply box stays one line until it is used. */
  parent?: string;
  ref?: Ref<{ focus: () => void }>;
}

export function Composer({ issue, parent, ref }: ComposerProps) {
  const [draft, setDraft] = useDraft<string>(`comment.${parent ?? issue.id}`);
  const [opened, setOpened] = useState(false);
  const once = useIdempotency();
  const uploading = useUploading();
  const send = useMutation({
    mutationFn: (content: string) =>
      once({ content, parent_id: parent }, (request) =>
        write(api.POST("/api/issues/{id}/comments", { ...byId(issue.id), ...request })),
      ),
  });
  const ready = Boolean(draft?.trim()) && !send.isPending && !uploading;

  function sent(content: string) {
    // What was typed while it travelled is the start of the next comment.
    setDraft((typed) => (typed?.startsWith(content) ? typed.slice(content.length) || undefined : typed));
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
          <>
            <p className="text-right text-xs text-muted">
              <WhoWakes issue={issue} draft={draft ?? ""} />
            </p>
            <Button
              variant={ready ? "primary" : "secondary"}
              busy={send.isPending}
              disabled={!ready}
              onClick={submit}
            >
              {parent ? t.reply : t.comment}
            </Button>
          </>
        }
      />
      <ErrorNote error={send.error} />
    </div>
  );
}

function WhoWakes({ issue, draft }: { issue: Issue; draft: string }) {
  const availability = useAvailability();
  const agents = useQuery(agentsQuery).data ?? [];
  const agent = agents.find(({ id }) => id === issue.assignee_id);
  const run = useActiveRuns().find(
    ({ issue_id, agent_id }) => issue_id === issue.id && agent_id === agent?.id,
  );
  const bystander = agents.find(({ id }) => id !== agent?.id && draft.includes(`(mention://agent/${id})`));
  if (bystander) return t.onlyAssignee(bystander.name);
  if (!agent) return t.wakesNobody;
  const { refusal } = availability(agent);
  if (refusal) return t.mayNotWake(agent.name, refusal);
  if (issue.status_category === "backlog") return t.inBacklog(agent.name);
  return run && run.status !== "queued" ? t.wakesLater(agent.name) : t.wakes(agent.name);
}
