import { Pencil, Trash2 } from "lucide-react";
import { useEffect, useRef } from "react";

import type { Review } from "@/api/schema";
import { Markdown } from "@/features/markdown/markdown";
import { ActorAvatar } from "@/features/workspace/actor";
import { isSubmit } from "@/lib/keys";
import { Button, IconButton } from "@/ui/button";
import { Textarea } from "@/ui/form";
import { Keys } from "@/ui/kbd";
import { Badge } from "@/ui/states";
import { t as ui } from "@/ui/strings";
import { Ago } from "@/ui/time";

import type { Note } from "./draft";
import { t } from "./strings";

const CARD = "card max-w-2xl px-3 py-2";

export function SentNote({ review, text }: { review: Review; text: string }) {
  return (
    <article className={CARD}>
      <div className="mb-1 flex items-center gap-2">
        <ActorAvatar type={review.reviewer_type} id={review.reviewer_id} />
        <span className="truncate font-medium">{review.reviewer_name}</span>
        <Ago instant={review.created_at} />
      </div>
      <Markdown>{text}</Markdown>
    </article>
  );
}

interface DraftNoteProps {
  note: Note;
  onChange: (note: Note) => void;
}

export function DraftNote({ note, onChange, onEdit }: DraftNoteProps & { onEdit: () => void }) {
  return (
    <article className={CARD}>
      <div className="-mr-1.5 flex items-center">
        <Badge tone="accent">{t.unsent}</Badge>
        <IconButton icon={Pencil} label={t.editComment} className="ml-auto" onClick={onEdit} />
        <IconButton icon={Trash2} label={t.deleteComment} onClick={() => onChange({ ...note, text: "" })} />
      </div>
      <Markdown>{note.text}</Markdown>
    </article>
  );
}

export function NoteEditor({ note, onChange, onClose }: DraftNoteProps & { onClose: () => void }) {
  const field = useRef<HTMLTextAreaElement>(null);
  // It is also mounted when a scroll brings it near, which must not jump.
  useEffect(() => field.current?.focus({ preventScroll: true }), []);
  return (
    <div className="max-w-2xl space-y-2">
      <Textarea
        ref={field}
        aria-label={t.comment}
        placeholder={t.commentPlaceholder}
        // The stored text has no lone spaces, which must still be typed.
        defaultValue={note.text}
        onValue={(text) => onChange({ ...note, text })}
        onKeyDown={(event) =>
          (isSubmit(event) || (event.key === "Escape" && !event.nativeEvent.isComposing)) && onClose()
        }
      />
      <div className="flex items-center justify-end gap-2">
        <span className="mr-auto max-md:hidden">
          <Keys binding="$mod+Enter" />
        </span>
        <Button
          variant="ghost"
          onClick={() => {
            onChange({ ...note, text: "" });
            onClose();
          }}
        >
          {note.text ? t.discard : ui.cancel}
        </Button>
        <Button variant="primary" disabled={!note.text} onClick={onClose}>
          {t.addComment}
        </Button>
      </div>
    </div>
  );
}
