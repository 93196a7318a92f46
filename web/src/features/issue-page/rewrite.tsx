import { useEffectEvent, useLayoutEffect, useRef, useState } from "react";

import type { Rewrite } from "@/features/issues/edits";
import { MarkdownEditor } from "@/features/markdown/editor";
import { useUploading } from "@/features/markdown/uploading";
import { useDraft } from "@/lib/drafts";
import { Button } from "@/ui/button";
import { Callout, toastError } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { merge } from "./merge";
import { t } from "./strings";

/**
 * The draft of a text that others can change too. It is kept until the server has it, and shown at once
 * meanwhile. `send` says false if the text is no longer the draft's `base`.
 */
export function useRewrite(name: string, current: string, send: (rewrite: Rewrite) => Promise<boolean>) {
  const [draft, setDraft] = useDraft<Rewrite>(name);
  const [saving, setSaving] = useState(false);
  // A draft that was only restored must not take the keyboard.
  const [inHand, setInHand] = useState(false);
  /** It was saved again while a save was on its way, as when a checklist is ticked quickly. */
  const again = useRef(false);
  const discard = () => setDraft(undefined);
  // A draft that nothing has been typed into follows the text.
  const touched = draft && draft.text !== draft.base ? draft : undefined;

  async function submit(rewrite: Rewrite) {
    setDraft(rewrite);
    again.current = saving;
    if (saving) return;
    if (rewrite.text === current) return discard();
    setSaving(true);
    const { text } = rewrite;
    try {
      if (await send(rewrite))
        setDraft((now) => (now?.text === text ? undefined : now && { ...now, base: text }));
    } catch (error) {
      toastError(error as Error);
    }
    // By then the cache has told the page of the new text.
    setTimeout(() => setSaving(false));
  }

  const text = touched?.text ?? current;
  const base = touched?.base ?? current;
  const catchUp = useEffectEvent(() => again.current && submit({ base, text }));
  useLayoutEffect(() => void (saving || catchUp()), [saving]);

  return {
    current,
    text,
    editing: Boolean(inHand ? draft : touched) && !saving,
    conflicts: !saving && base !== current && text !== current,
    inHand,
    change(next: string) {
      setInHand(true);
      setDraft({ base, text: next });
    },
    save: (next = text) => void submit({ base, text: next }),
    overwrite: () => void submit({ base: current, text }),
    combine: () => setDraft({ base: current, text: merge(base, current, text) }),
    discard,
  };
}

type Rewriting = ReturnType<typeof useRewrite>;

export function Conflict({ rewrite, canCombine }: { rewrite: Rewriting; canCombine?: boolean }) {
  if (!rewrite.conflicts) return null;
  return (
    <div role="alert" className="mt-2">
      <Callout tone="warning" title={t.conflict}>
        <p className="max-h-60 overflow-y-auto whitespace-pre-wrap">{rewrite.current}</p>
        <div className="flex flex-wrap gap-2">
          {canCombine && (
            <Button variant="primary" onClick={rewrite.combine}>
              {t.combine}
            </Button>
          )}
          <Button onClick={rewrite.overwrite}>{t.keepMine}</Button>
          <Button onClick={rewrite.discard}>{t.keepTheirs}</Button>
        </div>
      </Callout>
    </div>
  );
}

interface RewriteEditorProps {
  rewrite: Rewriting;
  label: string;
  placeholder: string;
  lines?: number;
}

export function RewriteEditor({ rewrite, ...editor }: RewriteEditorProps) {
  const { text, current, conflicts, inHand, change, save, discard } = rewrite;
  const uploading = useUploading();
  return (
    <div>
      <div className="card px-3.5 py-3 focus-within:border-line-strong">
        <MarkdownEditor
          {...editor}
          focusOnOpen={inHand}
          value={text}
          onChange={change}
          onSubmit={() => conflicts || save()}
          onEscape={text === current ? discard : undefined}
          actions={
            <>
              <Button variant="ghost" onClick={discard}>
                {ui.cancel}
              </Button>
              <Button variant="primary" disabled={conflicts || uploading} onClick={() => save()}>
                {ui.save}
              </Button>
            </>
          }
        />
      </div>
      <Conflict rewrite={rewrite} canCombine />
    </div>
  );
}
