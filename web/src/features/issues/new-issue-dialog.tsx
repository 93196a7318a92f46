import { useMutation, useQueries } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Ellipsis, OctagonMinus } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { toast } from "sonner";

import { ApiError, api } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { CreateIssue, Issue, UpdateIssue } from "@/api/schema";
import { ChecksPill } from "@/features/checks/checks-pill";
import { useProperties } from "@/features/fields/queries";
import { MarkdownEditor } from "@/features/markdown/editor";
import { useUploading } from "@/features/markdown/uploading";
import { useProjects } from "@/features/projects/queries";
import { useDraft } from "@/lib/drafts";
import { isEnter, isSubmit } from "@/lib/keys";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Checkbox } from "@/ui/form";
import { OptionList, Popover } from "@/ui/picker";
import { ErrorNote } from "@/ui/states";

import { StartLine, useAgentOf } from "./assignee-menu";
import { BlockerPill } from "./blocker-pill";
import { useChoices } from "./choices";
import { withChanges } from "./edits";
import { FieldMenu } from "./field-menu";
import { type Field, type FieldInfo, FieldValue, type FieldValues, useFields } from "./fields";
import { IssueMenu } from "./issue-menu";
import { issueQuery } from "./queries";
import { t } from "./strings";
import { isClosed } from "./vocabulary";

const BLANK: FieldValues = {
  status: "todo",
  status_category: "todo",
  priority: "none",
  labels: [],
  properties: {},
};
/** The other fields have a pill once they have a value. */
const ALWAYS_SHOWN: Field[] = ["status", "priority", "assignee", "project", "labels"];

type Preset = Partial<CreateIssue>;

export function NewIssue({
  preset,
  parent,
  onClose,
}: {
  preset: Preset;
  parent?: Issue;
  onClose: () => void;
}) {
  const navigate = useNavigate();
  const [draft, saveDraft] = useDraft<CreateIssue>(`new-issue.${parent?.id ?? ""}`);
  const [input, setInput] = useState<CreateIssue>({
    title: "",
    project_id: parent?.project_id,
    parent_issue_id: parent?.id,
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

  const agent = useAgentOf()(input.assignee_id);
  // A filter names an assignee by id alone.
  const assignee_type = useChoices().assignee.find(({ value }) => value === input.assignee_id)?.change
    .assignee_type;
  const values = withChanges(BLANK, { ...input, assignee_type } as UpdateIssue);
  function pick({ add_label_ids, remove_label_ids, ...changes }: UpdateIssue) {
    const { labels, properties } = withChanges(values, { add_label_ids, remove_label_ids, ...changes });
    change({ ...(changes as Preset), label_ids: labels.map(({ id }) => id), properties });
  }

  // A draft can outlive a label or a property, which it then has no pill to remove.
  const label_ids = values.labels.map(({ id }) => id);
  const offered = new Set(useProperties().map(({ id }) => id));
  const properties = Object.fromEntries(Object.entries(values.properties).filter(([id]) => offered.has(id)));

  const once = useIdempotency();
  const create = useMutation({
    mutationFn: (allow_duplicate: boolean) =>
      once({ ...input, assignee_type, label_ids, properties, allow_duplicate }, (request) =>
        write(api.POST("/api/issues", request)),
      ),
    onSuccess({ identifier: key }) {
      change({ title: "", description: undefined });
      const open = () => void navigate({ to: "/issues/$key", params: { key } });
      toast.success(t.created(key), { action: { label: t.open, onClick: open } });
      if (another) title.current?.focus();
      else onClose();
    },
  });
  const uploading = useUploading();
  const ready = input.title.trim() !== "" && !create.isPending && !uploading;
  const submit = () => ready && create.mutate(false);
  const refusal = create.error instanceof ApiError ? create.error.body : undefined;
  const twin = refusal?.code === "active_duplicate_issue" && refusal.issue;

  const held = input.suppress_run ?? false;
  const lacksCode = useProjects().some(({ resources }) => resources.length > 0) && !input.project_id;
  const blockers = input.blocked_by ?? [];
  const blocked = useQueries({ queries: blockers.map(issueQuery) }).some(
    ({ data }) => data && !isClosed(data.status_category),
  );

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
        <Pills values={values} blockers={blockers} onChange={pick}>
          <ChecksPill
            value={input.checks}
            project={input.project_id}
            onChange={(checks) => change({ checks })}
          />
        </Pills>
        {agent && (
          <div className="flex flex-wrap items-center justify-between gap-2 rounded-md bg-hover px-3 py-2 text-soft">
            <div>
              <p>
                <StartLine agent={agent} status={values.status_category} held={held} blocked={blocked} />
              </p>
              {lacksCode && <p className="text-xs text-warning">{t.noCheckout}</p>}
            </div>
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

interface PillsProps {
  values: FieldValues;
  blockers: string[];
  onChange: (changes: UpdateIssue) => void;
}

function Pills({ values, blockers, onChange, children }: PillsProps & { children: ReactNode }) {
  const fields = useFields();
  const isSet = ({ field, property }: FieldInfo) =>
    property
      ? property.id in values.properties
      : Boolean(values[(field === "parent" ? "parent_issue_id" : field) as keyof FieldValues]);
  const shown = fields.filter((info) => ALWAYS_SHOWN.includes(info.field) || isSet(info));
  return (
    <div className="flex flex-wrap gap-1.5">
      {shown.map(({ field, action }) => (
        <Popover
          key={field}
          label={action}
          trigger={
            <Button data-pill variant="pill" className="max-w-64! gap-1! pl-1.5!">
              <FieldValue field={field} values={values} />
            </Button>
          }
        >
          {(close) => <FieldMenu field={field} values={[values]} onChange={onChange} onDone={close} />}
        </Popover>
      ))}
      {blockers.map((id) => (
        <BlockerPill
          key={id}
          id={id}
          onRemove={() => onChange({ blocked_by: blockers.filter((other) => other !== id) })}
        />
      ))}
      {children}
      <Popover
        label={t.moreFields}
        trigger={
          <Button variant="pill" aria-label={t.moreFields} className="px-1.5!">
            <Ellipsis />
          </Button>
        }
      >
        {(close) => <OtherFields {...{ values, blockers, onChange }} onDone={close} />}
      </Popover>
    </div>
  );
}

function OtherFields({ values, blockers, ...menu }: PillsProps & { onDone: () => void }) {
  const [field, setField] = useState<Field | "blockers">();
  const fields = useFields().filter((info) => !ALWAYS_SHOWN.includes(info.field));
  const options = [...fields, { field: "blockers" as const, name: t.blockers, icon: OctagonMinus }].map(
    ({ field, name, icon: Icon }) => ({ value: field, label: name, icon: <Icon className="text-muted" /> }),
  );
  function block(id: string) {
    menu.onDone();
    menu.onChange({ blocked_by: [...blockers, id] });
  }
  if (field === "blockers") return <IssueMenu label={t.blockers} except={blockers} onPick={block} />;
  if (field) return <FieldMenu field={field} values={[values]} {...menu} />;
  return <OptionList label={t.moreFields} options={options} onPick={setField} />;
}
