import { Pencil } from "lucide-react";
import { useState } from "react";

import type { Issue } from "@/api/schema";
import { useCommands } from "@/features/commands/registry";
import { type Rewrite, type TextField, saveText } from "@/features/issues/edits";
import { t as issues } from "@/features/issues/strings";
import { MarkdownEditor } from "@/features/markdown/editor";
import { Markdown } from "@/features/markdown/markdown";
import { useDraft } from "@/lib/drafts";
import { isEnter } from "@/lib/keys";
import { Button, IconButton } from "@/ui/button";
import { Callout, toastError } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { t } from "./strings";

/** The draft of a field. It is kept until the server has the text, and shown at once meanwhile. */
function useRewrite(issue: Issue, field: TextField) {
  const [draft, setDraft] = useDraft<Rewrite>(`${field}.${issue.id}`);
  const [saving, setSaving] = useState(false);
  const current = issue[field] ?? "";
  const discard = () => setDraft(undefined);

  async function save(base = draft?.base) {
    if (!draft || base === undefined || saving) return;
    if (draft.text === base || draft.text === current) return discard();
    setSaving(true);
    try {
      if (await saveText(issue, field, { base, text: draft.text }))
        setDraft((now) => (now?.text === draft.text ? undefined : now && { ...now, base: draft.text }));
    } catch (error) {
      toastError(error as Error);
    }
    setSaving(false);
  }

  const conflict = draft && !saving && draft.base !== current && draft.text !== current && (
    <div role="alert" className="mt-2">
      <Callout tone="warning" title={t.conflict}>
        <p className="max-h-60 overflow-y-auto whitespace-pre-wrap">{current}</p>
        <div className="flex flex-wrap gap-2">
          <Button onClick={() => void save(current)}>{t.keepMine}</Button>
          <Button onClick={discard}>{t.keepTheirs}</Button>
        </div>
      </Callout>
    </div>
  );
  return {
    text: draft?.text ?? current,
    editing: Boolean(draft) && !saving,
    change: (text: string) => setDraft({ base: draft?.base ?? current, text }),
    save: () => void save(),
    discard,
    conflict,
  };
}

export function Title({ issue }: { issue: Issue }) {
  const { text, change, save, discard, conflict } = useRewrite(issue, "title");
  return (
    <div>
      {/* The hidden copy gives the text area its height. */}
      <div className="grid text-[1.375rem]/8 font-semibold tracking-tight wrap-anywhere *:col-start-1 *:row-start-1">
        <span aria-hidden className="invisible whitespace-pre-wrap">
          {text}{" "}
        </span>
        <textarea
          aria-label={issues.title}
          rows={1}
          value={text}
          onChange={(event) => change(event.target.value.replaceAll(/[\r\n]+/g, " "))}
          onBlur={() => (text.trim() ? save() : discard())}
          onKeyDown={(event) => {
            if (event.key === "Escape" && !event.nativeEvent.isComposing) discard();
            if (!isEnter(event)) return;
            event.preventDefault();
            event.currentTarget.blur();
          }}
          className="w-full resize-none overflow-hidden outline-none"
        />
      </div>
      {conflict}
    </div>
  );
}

export function Description({ issue }: { issue: Issue }) {
  const { text, editing, change, save, discard, conflict } = useRewrite(issue, "description");
  const edit = () => change(text);
  useCommands([{ group: issues.issue, label: t.editDescription, keys: "e", icon: Pencil, run: edit }]);

  if (editing) {
    return (
      <div>
        <div className="card space-y-3 px-3.5 py-3">
          <MarkdownEditor
            focusOnOpen
            label={issues.description}
            placeholder={issues.descriptionPlaceholder}
            lines={4}
            value={text}
            onChange={change}
            onSubmit={save}
          />
          <div className="flex justify-end gap-2">
            <Button variant="ghost" onClick={discard}>
              {ui.cancel}
            </Button>
            <Button variant="primary" disabled={Boolean(conflict)} onClick={save}>
              {ui.save}
            </Button>
          </div>
        </div>
        {conflict}
      </div>
    );
  }
  if (!text) {
    return (
      <button
        type="button"
        onClick={edit}
        className="block w-full text-left text-base text-muted hover:text-ink"
      >
        {issues.descriptionPlaceholder}
      </button>
    );
  }
  return (
    <div className="flex items-start gap-2">
      <div className="min-w-0 flex-1">
        <Markdown>{text}</Markdown>
      </div>
      <IconButton icon={Pencil} label={t.editDescription} onClick={edit} className="*:size-3.5" />
    </div>
  );
}
