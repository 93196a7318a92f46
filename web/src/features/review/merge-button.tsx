import { GitMerge } from "lucide-react";
import { useState } from "react";
import { toast } from "sonner";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Issue } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { shortCommit } from "@/lib/format";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Checkbox, Form } from "@/ui/form";

import { Doubts } from "./doubts";
import { t } from "./strings";
import { type Work, isClear } from "./work";

interface Props {
  issue: Issue;
  work: Work;
}

export const canMerge = ({ open, branches }: Work) => open && branches.every((branch) => branch.can_merge);

/** The dialog keeps the commits that it opened with, so that a later one is never merged unseen. */
export function openMerge(props: Props) {
  openOverlay((close) => <MergeDialog {...props} onClose={close} />);
}

export function MergeButton({ disabled, ...props }: Props & { disabled?: boolean }) {
  return (
    canMerge(props.work) && (
      <Button disabled={disabled} onClick={() => openMerge(props)}>
        <GitMerge className="size-3.5" />
        {t.merge}
      </Button>
    )
  );
}

function MergeDialog({ issue, work, onClose }: Props & { onClose: () => void }) {
  const [despite, setDespite] = useState(false);
  const clear = isClear(work);
  async function merge() {
    const body = { commits: work.commits, despite_checks: despite };
    const { base, closed } = await write(api.POST("/api/issues/{id}/merge", { ...byId(issue.id), body }));
    onClose();
    toast.success(t.merged(base), { description: closed ? t.closed(issue.identifier) : t.stillOpen });
  }
  return (
    <Dialog title={t.merge} onClose={onClose}>
      <Form action={t.merge} disabled={!clear && !despite} submit={merge}>
        <p className="wrap-anywhere text-soft">
          {t.mergeHint(work.commits.map(shortCommit).join(", "), work.branches[0]!.repository_url)}
        </p>
        <Doubts work={work} />
        {!clear && <Checkbox label={t.despiteChecks} checked={despite} onChange={setDespite} />}
      </Form>
    </Dialog>
  );
}
