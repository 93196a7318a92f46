import type { EditorView } from "@codemirror/view";
import {
  AtSign,
  Bold,
  Code,
  Eye,
  Heading2,
  Italic,
  Link2,
  List,
  ListChecks,
  ListOrdered,
  type LucideIcon,
  Paperclip,
  Strikethrough,
  TextQuote,
} from "lucide-react";
import { Toolbar as Radix } from "radix-ui";
import { type ComponentProps, useRef } from "react";

import { IconButton } from "@/ui/button";

import { FORMATS, type Format } from "./formatting";
import { t } from "./strings";

const ICONS: Record<Format, LucideIcon> = {
  bold: Bold,
  italic: Italic,
  strikethrough: Strikethrough,
  code: Code,
  link: Link2,
  heading: Heading2,
  quote: TextQuote,
  bullets: List,
  numbers: ListOrdered,
  checklist: ListChecks,
};
const ON_A_PHONE = new Set<Format>(["bold", "code", "bullets"]);
const KEY_NAMES: Record<string, string> = /Mac|iPhone|iPad/.test(navigator.platform)
  ? { Mod: "⌘", Shift: "⇧", Alt: "⌥" }
  : { Mod: "Ctrl+", Shift: "Shift+", Alt: "Alt+" };

const keyName = (key: string) =>
  key
    .split("-")
    .map((part) => KEY_NAMES[part] ?? part.toUpperCase())
    .join("");

interface ToolbarProps {
  view: EditorView;
  previewing: boolean;
  /** Absent while there is nothing to preview. */
  onPreview?: (previewing: boolean) => void;
  onFiles: (files: File[]) => void;
}

export function Toolbar({ view, previewing, onPreview, onFiles }: ToolbarProps) {
  const chooser = useRef<HTMLInputElement>(null);

  function mention() {
    const { from } = view.state.selection.main;
    const text = /\S/.test(view.state.sliceDoc(Math.max(0, from - 1), from)) ? " @" : "@";
    view.focus();
    view.dispatch(view.state.replaceSelection(text), { userEvent: "input.type" });
  }

  return (
    <Radix.Root aria-label={t.formatting} className="-ml-1.5 flex items-center">
      <Tool
        icon={Paperclip}
        label={t.attach}
        disabled={previewing}
        onClick={() => chooser.current?.click()}
      />
      <Tool icon={AtSign} label={t.mention} disabled={previewing} onClick={mention} />
      <Radix.Separator className="mx-1 h-3.5 w-px bg-line" />
      {(Object.keys(ICONS) as Format[]).map((format) => (
        <Tool
          key={format}
          icon={ICONS[format]}
          label={`${t.formats[format]} (${keyName(FORMATS[format].key)})`}
          disabled={previewing}
          className={ON_A_PHONE.has(format) ? undefined : "max-md:hidden"}
          onClick={() => {
            FORMATS[format].run(view);
            view.focus();
          }}
        />
      ))}
      <Radix.Separator className="mx-1 h-3.5 w-px bg-line" />
      <Tool
        icon={Eye}
        label={t.preview}
        aria-pressed={previewing}
        disabled={!onPreview}
        className="aria-pressed:bg-pressed aria-pressed:text-ink"
        onClick={() => onPreview?.(!previewing)}
      />
      <input
        ref={chooser}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          onFiles([...target.files!]);
          // Or the same file could not be chosen twice.
          target.value = "";
        }}
      />
    </Radix.Root>
  );
}

function Tool({ disabled, className = "", ...props }: ComponentProps<typeof IconButton>) {
  return (
    <Radix.Button asChild disabled={disabled}>
      <IconButton
        {...props}
        className={`*:size-3.5! ${className}`}
        onMouseDown={(event) => event.preventDefault()}
      />
    </Radix.Button>
  );
}
