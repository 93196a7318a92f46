import copy from "copy-to-clipboard";
import { Copy } from "lucide-react";
import { toast } from "sonner";

import { IconButton } from "./button";
import { t } from "./strings";

/** Works over plain HTTP too, where there is no `navigator.clipboard`. */
export async function copyText(text: string) {
  if (await copy(text)) toast.success(t.copied);
}

/** A command or a token, to be pasted elsewhere. */
export function CopyLine({ text }: { text: string }) {
  return (
    <div className="flex items-start gap-2 rounded-md border bg-sunken pr-0.5 pl-2.5 text-left">
      <code className="min-w-0 flex-1 py-2 font-mono text-xs wrap-anywhere text-ink select-all">{text}</code>
      <IconButton icon={Copy} label={t.copy} className="mt-0.5" onClick={() => void copyText(text)} />
    </div>
  );
}
