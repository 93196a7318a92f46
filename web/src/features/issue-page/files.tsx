import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useState } from "react";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Attachment, Issue } from "@/api/schema";
import { LinkedAttachment } from "@/features/markdown/attachment-view";
import { IconButton } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import { ErrorNote } from "@/ui/states";

import { useMayRemove } from "./access";
import { attachmentsQuery } from "./queries";
import { t } from "./strings";

/** The issue's own files. */
export function Files({ issue }: { issue: Issue }) {
  const { data = [], error } = useQuery(attachmentsQuery(issue.id));
  return (
    <>
      <FileList files={data.filter((file) => !file.comment_id)} text={issue.description ?? ""} />
      <ErrorNote error={error} />
    </>
  );
}

/** The files that `text` does not show already. */
export function FileList({ files, text }: { files: Attachment[]; text: string }) {
  const unlinked = files.filter(({ id }) => !text.includes(id));
  if (unlinked.length === 0) return null;
  return (
    <ul aria-label={t.attachments} className="flex flex-wrap items-start gap-x-2 [&_img]:max-h-40">
      {unlinked.map((file) => (
        <File key={file.id} file={file} />
      ))}
    </ul>
  );
}

function File({ file: { id, filename, uploader_id } }: { file: Attachment }) {
  const [asking, setAsking] = useState(false);
  return (
    <li className="group/file relative max-w-full">
      <LinkedAttachment id={id} label={filename} asPicture />
      {useMayRemove(uploader_id) && (
        <IconButton
          icon={X}
          label={t.deleteFile(filename)}
          onClick={() => setAsking(true)}
          className="absolute -top-1.5 -right-2 size-5! rounded-full! border bg-raised! *:size-3! group-hover/file:opacity-100! focus-visible:opacity-100! pointer-fine:opacity-0"
        />
      )}
      {asking && (
        <Confirm
          action={t.delete}
          question={`${t.deleteFile(filename)}?`}
          consequence={t.forGood}
          run={() => write(api.DELETE("/api/attachments/{id}", byId(id)))}
          onClose={() => setAsking(false)}
        />
      )}
    </li>
  );
}
