import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef, useState } from "react";
import { flushSync } from "react-dom";

import { isSubmit } from "@/lib/keys";
import { toastError } from "@/ui/states";

import type { SourceEditor } from "./codemirror";

interface EditorProps {
  label: string;
  placeholder: string;
  value: string;
  onChange: (value: string) => void;
  /** On Cmd-Enter or Ctrl-Enter. */
  onSubmit: () => void;
  focusOnOpen?: boolean;
  /** The least height, in lines. */
  lines?: number;
  ref?: Ref<{ focus: () => void }>;
}

/**
 * Edits Markdown as its source, so that what is not touched stays as it was. CodeMirror is loaded when
 * one is first shown; until then a text area takes the keys, so that none is lost.
 */
export function MarkdownEditor({
  label,
  placeholder,
  value,
  onChange,
  onSubmit,
  focusOnOpen,
  lines = 2,
  ref,
}: EditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const standIn = useRef<HTMLTextAreaElement>(null);
  const [editor, setEditor] = useState<SourceEditor>();
  const change = useEffectEvent(onChange);
  const submit = useEffectEvent(onSubmit);
  const currentValue = useEffectEvent(() => value);

  useEffect(() => {
    let opened: SourceEditor | undefined;
    import("./codemirror").then(({ openEditor }) => {
      if (!host.current) return;
      opened = openEditor(host.current, {
        label,
        placeholder,
        text: currentValue(),
        onChange: change,
        onSubmit: submit,
      });
      if (document.activeElement === standIn.current) opened.focus();
      // At once, so that the two are never on the page together.
      flushSync(() => setEditor(opened));
    }, toastError);
    return () => opened?.close();
  }, [label, placeholder]);

  useEffect(() => editor?.show(value), [editor, value]);
  useImperativeHandle(ref, () => ({ focus: () => (editor ?? standIn.current)?.focus() }), [editor]);

  return (
    <div
      ref={host}
      className="grid text-base *:col-start-1 *:row-start-1 *:min-w-0"
      style={{ minHeight: `${lines}lh` }}
    >
      {!editor && (
        <textarea
          ref={standIn}
          aria-label={label}
          placeholder={placeholder}
          autoFocus={focusOnOpen}
          rows={lines}
          value={value}
          onChange={(event) => onChange(event.target.value)}
          onKeyDown={(event) => isSubmit(event) && onSubmit()}
          className="resize-none outline-none"
        />
      )}
    </div>
  );
}
