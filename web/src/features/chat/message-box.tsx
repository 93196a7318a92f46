import { useMutation } from "@tanstack/react-query";
import { ArrowUp, LoaderCircle, Paperclip, Square, X } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";

import type { SendChatMessage } from "@/api/schema";
import { uploadFile } from "@/features/markdown/attachments";
import { t as markdown } from "@/features/markdown/strings";
import { t as runs } from "@/features/runs/strings";
import { useDraft } from "@/lib/drafts";
import { isEnter } from "@/lib/keys";
import { Button, IconButton } from "@/ui/button";
import { ErrorNote, toastError } from "@/ui/states";

import { t } from "./strings";

const FILE = "flex h-6 max-w-full items-center gap-1.5 rounded-md border bg-sunken px-2 text-xs text-soft";

interface MessageBoxProps {
  /** Of its draft. */
  name: string;
  agent: string;
  /** It may give what to do once the draft is cleared. */
  send: (message: SendChatMessage) => Promise<(() => void) | void>;
  /** Present while a reply is being written. */
  onStop?: () => void;
  /** Beside the button that attaches files. */
  children?: ReactNode;
}

export function MessageBox({ name, agent, send, onStop, children }: MessageBoxProps) {
  const [text = "", setText] = useDraft<string>(`chat.${name}`);
  const [files = [], setFiles] = useDraft<{ id: string; filename: string }[]>(`chat-files.${name}`);
  const [uploading, setUploading] = useState<File[]>([]);
  const chooser = useRef<HTMLInputElement>(null);
  const sending = useMutation({
    async mutationFn(message: Required<SendChatMessage>) {
      const next = await send(message);
      // What was typed while it travelled is the start of the next message.
      setText((typed) =>
        typed?.startsWith(message.content) ? typed.slice(message.content.length) || undefined : typed,
      );
      drop(message.attachment_ids ?? []);
      next?.();
    },
  });
  const ready = (text.trim() !== "" || files.length > 0) && uploading.length === 0 && !sending.isPending;
  const submit = () => ready && sending.mutate({ content: text, attachment_ids: files.map(({ id }) => id) });

  function drop(ids: string[]) {
    setFiles((held) => {
      const left = held?.filter(({ id }) => !ids.includes(id));
      return left?.length ? left : undefined;
    });
  }

  async function attach(chosen: File[]) {
    setUploading((sofar) => [...sofar, ...chosen]);
    for (const file of chosen) {
      await uploadFile(file).then(
        ({ id, filename }) => setFiles((held = []) => [...held, { id, filename }]),
        toastError,
      );
      setUploading((sofar) => sofar.filter((other) => other !== file));
    }
  }

  function take(event: { preventDefault: () => void }, { files, types }: DataTransfer) {
    // A spreadsheet copies its cells both as text and as a picture.
    if (files.length === 0 || types.includes("text/rtf")) return;
    event.preventDefault();
    void attach([...files]);
  }

  return (
    <div className="mx-auto w-full max-w-3xl shrink-0 space-y-2 p-2.5 pt-1">
      <ErrorNote error={sending.error} />
      <div className="card space-y-1.5 p-2 focus-within:border-line-strong">
        <div className="flex max-h-24 flex-wrap gap-1.5 overflow-y-auto empty:hidden">
          {files.map(({ id, filename }) => (
            <span key={id} className={`${FILE} pr-0!`}>
              <span className="truncate">{filename}</span>
              <IconButton
                icon={X}
                label={t.removeFile(filename)}
                className="size-6! *:size-3!"
                onClick={() => drop([id])}
              />
            </span>
          ))}
          {uploading.map((file, index) => (
            <span key={index} className={FILE}>
              <LoaderCircle className="size-3 animate-spin" />
              <span className="truncate">{markdown.uploading(file.name)}</span>
            </span>
          ))}
        </div>
        <textarea
          autoFocus
          aria-label={t.message}
          placeholder={t.messageFor(agent)}
          value={text}
          onChange={(event) => setText(event.target.value || undefined)}
          onKeyDown={(event) => {
            if (!isEnter(event) || event.shiftKey) return;
            event.preventDefault();
            submit();
          }}
          onPaste={(event) => take(event, event.clipboardData)}
          onDrop={(event) => take(event, event.dataTransfer)}
          className="block field-sizing-content max-h-48 min-h-12 w-full resize-none px-1.5 pt-0.5 text-base outline-none"
        />
        <div className="flex items-center gap-1.5">
          <input
            ref={chooser}
            hidden
            multiple
            type="file"
            onChange={({ target }) => {
              void attach([...(target.files ?? [])]);
              target.value = "";
            }}
          />
          <IconButton icon={Paperclip} label={markdown.attach} onClick={() => chooser.current?.click()} />
          {children}
          <span className="ml-auto" />
          {onStop && (
            <Button onClick={onStop}>
              <Square className="size-3 fill-current" />
              {runs.stop}
            </Button>
          )}
          <Button
            variant={ready ? "primary" : "secondary"}
            aria-label={t.send}
            className="w-7.5 justify-center px-0!"
            busy={sending.isPending}
            disabled={!ready}
            onClick={submit}
          >
            {!sending.isPending && <ArrowUp />}
          </Button>
        </div>
      </div>
    </div>
  );
}
