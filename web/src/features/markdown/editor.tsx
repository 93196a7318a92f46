import { type ReactNode, type Ref, useEffect, useImperativeHandle, useRef, useState } from "react";

import { isSubmit } from "@/lib/keys";
import { toastError } from "@/ui/states";

export interface EditorProps {
  label: string;
  placeholder: string;
  value: string;
  onChange: (value: string) => void;
  /** On Cmd-Enter or Ctrl-Enter. */
  onSubmit: () => void;
  /** On Escape, which otherwise only takes the focus away. */
  onEscape?: () => void;
  focusOnOpen?: boolean;
  /** The least height, in lines. */
  lines?: number;
  /** Buttons to set beside the toolbar. */
  actions?: ReactNode;
  ref?: Ref<{ focus: () => void }>;
}

let loaded: typeof import("./source-editor") | undefined;

/**
 * Edits Markdown as its source, so that what is not touched stays as it was. The real editor is loaded when
 * one is first shown; until then a text area takes the keys, so that none is lost.
 */
export function MarkdownEditor({ lines = 2, ...props }: EditorProps) {
  const [module, setModule] = useState(loaded);
  const [focused, setFocused] = useState(props.focusOnOpen);
  const [composing, setComposing] = useState(false);
  useEffect(() => {
    import("./source-editor").then((found) => setModule((loaded = found)), toastError);
  }, []);

  if (module && !composing) return <module.SourceEditor {...props} lines={lines} focusOnOpen={focused} />;
  return <StandIn {...props} lines={lines} onFocusChange={setFocused} onComposing={setComposing} />;
}

interface StandInProps extends EditorProps {
  onFocusChange: (focused: boolean) => void;
  /** Swapping editors would cut short what an input method is composing. */
  onComposing: (composing: boolean) => void;
}

function StandIn({ ref, onFocusChange, onComposing, ...props }: StandInProps) {
  const area = useRef<HTMLTextAreaElement>(null);
  useImperativeHandle(ref, () => ({ focus: () => area.current?.focus() }), []);
  return (
    <div className="space-y-2">
      <textarea
        ref={area}
        aria-label={props.label}
        placeholder={props.placeholder}
        autoFocus={props.focusOnOpen}
        rows={props.lines}
        value={props.value}
        onChange={(event) => props.onChange(event.target.value)}
        onKeyDown={(event) => {
          if (!isSubmit(event)) return;
          event.preventDefault();
          props.onSubmit();
        }}
        onFocus={() => onFocusChange(true)}
        onBlur={() => onFocusChange(false)}
        onCompositionStart={() => onComposing(true)}
        onCompositionEnd={() => onComposing(false)}
        className="block w-full resize-none text-base outline-none"
      />
      <div className="flex min-h-7.5 items-center justify-end gap-2.5">{props.actions}</div>
    </div>
  );
}
