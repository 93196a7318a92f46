import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useRef, useState } from "react";
import { toast } from "sonner";

import { ApiError, api } from "@/api/client";
import { write } from "@/api/live";
import type { CreateIssue, Issue } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { useAgents } from "@/features/agents/queries";
import { MarkdownEditor } from "@/features/markdown/editor";
import { useDraft } from "@/lib/drafts";
import { isEnter, isSubmit } from "@/lib/keys";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Checkbox } from "@/ui/form";
import { Popover } from "@/ui/picker";
import { ErrorNote } from "@/ui/states";

import { StartLine } from "./assignee-menu";
import { FIELDS, FieldMenu, FieldValue } from "./fields";
import { t } from "./strings";
import { STATUSES } from "./vocabulary";

type Preset = Partial<CreateIssue>;

export function openNewIssue(preset: Preset = {}, parent?: Issue) {
  openOverlay((close) => <NewIssue preset={preset} parent={parent} onClose={close} />);
}

function NewIssue({ preset, parent, onClose }: { preset: Preset; parent?: Issue; onClose: () => void }) {
  const navigate = useNavigate();
  const [draft, saveDraft] = useDraft<CreateIssue>(`new-issue.${parent?.id ?? ""}`);
  const [input, setInput] = useState<CreateIssue>({
    title: "",
    project_id: parent?.project_id,
    ...draft,
    ...preset,
  });
  const [another, setAnother] = useState(false);
  const title = useRef<HTMLInputElement>(null);
  const description = useRef<{ focus: () => void }>(null);

  function change(changes: Preset) {
    const next = { ...input, ...changes };
    setInput(next);
    saveDraft(next.title || next.description ? next : undefined);
  }

  const create = useMutation({
    mutationFn: (allow_duplicate: boolean) =>
      write(api.POST("/api/issues", { body: { ...input, parent_issue_id: parent?.id, allow_duplicate } })),
    onSuccess({ identifier: key }) {
      change({ title: "", description: undefined });
      const open = () => void navigate({ to: "/issues/$key", params: { key } });
      toast.success(t.created(key), { action: { label: t.open, onClick: open } });
      if (another) title.current?.focus();
      else onClose();
    },
  });
  const ready = input.title.trim() !== "" && !create.isPending;
  const submit = () => ready && create.mutate(false);
  const refusal = create.error instanceof ApiError ? create.error.body : undefined;
  const twin = refusal?.code === "active_duplicate_issue" && refusal.issue;

  const status = STATUSES.find((candidate) => candidate === input.status) ?? "todo";
  const values = { ...input, status_category: status, priority: input.priority ?? "none" };
  const agent = useAgents().find(({ id }) => id === input.assignee_id);
  const held = input.suppress_run ?? false;

  return (
    <Dialog title={parent ? t.newSubIssue(parent.identifier) : t.newIssue} onClose={onClose}>
      <div
        role="presentation"
        className="space-y-3"
        onKeyDown={(event) => isSubmit(event) && !event.defaultPrevented && submit()}
      >
        <input
          ref={title}
          aria-label={t.title}
          placeholder={t.titlePlaceholder}
          value={input.title}
          onChange={(event) => change({ title: event.target.value })}
          onKeyDown={(event) => {
            if (!isEnter(event) || isSubmit(event)) return;
            event.preventDefault();
            description.current?.focus();
          }}
          className="w-full text-lg font-medium outline-none"
        />
        <MarkdownEditor
          ref={description}
          label={t.description}
          placeholder={t.descriptionPlaceholder}
          lines={4}
          value={input.description ?? ""}
          onChange={(text) => change({ description: text })}
          onSubmit={submit}
        />
        <div className="flex flex-wrap gap-1.5">
          {FIELDS.map(({ field }) => (
            <Popover
              key={field}
              label={t.change[field]}
              trigger={
                <Button variant="pill" className="gap-1! pl-1.5!">
                  <FieldValue field={field} values={values} />
                </Button>
              }
            >
              {(close) => (
                <FieldMenu
                  field={field}
                  values={values}
                  onPick={(changes) => {
                    close();
                    change(changes as Preset);
                  }}
                />
              )}
            </Popover>
          ))}
        </div>
        {agent && (
          <div className="flex flex-wrap items-center justify-between gap-2 rounded-md bg-hover px-3 py-2 text-soft">
            <StartLine {...{ agent, status, held }} />
            <Checkbox
              label={t.dontStart}
              checked={held}
              onChange={(suppress_run) => change({ suppress_run })}
            />
          </div>
        )}
        <ErrorNote error={twin ? new Error(t.duplicate(twin.identifier)) : create.error} />
        <div className="-mx-5 -mb-2 flex flex-wrap items-center justify-end gap-3 border-t px-5 pt-3">
          <Checkbox label={t.createAnother} checked={another} onChange={setAnother} />
          {twin && <Button onClick={() => create.mutate(true)}>{t.createAnyway}</Button>}
          <Button variant="primary" busy={create.isPending} disabled={!ready} onClick={submit}>
            {t.create}
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
