import { Pencil } from "lucide-react";

import type { Issue } from "@/api/schema";
import { useCommands } from "@/features/commands/registry";
import { type TextField, saveText } from "@/features/issues/edits";
import { t as issues } from "@/features/issues/strings";
import { Markdown } from "@/features/markdown/markdown";
import { isEnter } from "@/lib/keys";
import { IconButton } from "@/ui/button";

import { Conflict, RewriteEditor, useRewrite } from "./rewrite";
import { t } from "./strings";

function useField(issue: Issue, field: TextField) {
  return useRewrite(`${field}.${issue.id}`, issue[field] ?? "", (rewrite) => saveText(issue, field, rewrite));
}

export function Title({ issue }: { issue: Issue }) {
  const rewrite = useField(issue, "title");
  const { text, change, save, discard } = rewrite;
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
      <Conflict rewrite={rewrite} />
    </div>
  );
}

export function Description({ issue }: { issue: Issue }) {
  const rewrite = useField(issue, "description");
  const { text, editing, change, save } = rewrite;
  const edit = () => change(text);
  useCommands([
    {
      group: issues.issue,
      subject: () => issue.identifier,
      label: t.editDescription,
      keys: "e",
      icon: Pencil,
      run: edit,
    },
  ]);

  if (editing)
    return (
      <RewriteEditor
        rewrite={rewrite}
        label={issues.description}
        placeholder={issues.descriptionPlaceholder}
        lines={4}
      />
    );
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
        <Markdown onTick={save}>{text}</Markdown>
      </div>
      <IconButton icon={Pencil} label={t.editDescription} onClick={edit} className="*:size-3.5!" />
    </div>
  );
}
