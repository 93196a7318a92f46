import { useQuery } from "@tanstack/react-query";
import { Download, File, FileText, FileVideo, FileX, Image } from "lucide-react";
import { type ReactNode, useState } from "react";

import { ApiError, api, body, byId } from "@/api/client";
import type { Attachment } from "@/api/schema";
import { formatBytes } from "@/lib/format";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Loaded, toastError } from "@/ui/states";

import { attachmentQuery, download, previewKind } from "./attachments";
import { t } from "./strings";

const ICONS = { picture: Image, video: FileVideo, text: FileText, other: File };
const CARD =
  "my-0.5 inline-flex h-8 max-w-full items-center gap-2 rounded-md border bg-sunken px-2.5 align-middle text-sm";

interface LinkedProps {
  id: string;
  /** What to call it until it has loaded, or if it is gone. */
  label: ReactNode;
  /** Show it whole if it is a picture. */
  asPicture?: boolean;
}

export function LinkedAttachment({ id, label, asPicture }: LinkedProps) {
  const { data: file, error } = useQuery(attachmentQuery(id));
  const [previewing, setPreviewing] = useState(false);
  const gone = error instanceof ApiError && error.status === 404;
  if (!file || gone) {
    return (
      <span title={error?.message} className={`${CARD} text-muted`}>
        {error ? <FileX /> : <File />}
        <span className="truncate">{label}</span>
        {gone && <span className="shrink-0 text-xs">{t.fileGone}</span>}
      </span>
    );
  }

  const kind = previewKind(file);
  const Icon = ICONS[kind ?? "other"];
  const open = () => (kind ? setPreviewing(true) : void download(file).catch(toastError));
  return (
    <>
      {asPicture && kind === "picture" ? (
        <button type="button" onClick={open} className="my-1 max-w-full cursor-zoom-in align-top">
          <img src={file.download_url} alt={String(label)} className="max-h-96 rounded-md border" />
        </button>
      ) : (
        <button type="button" onClick={open} className={`${CARD} hover:border-line-strong`}>
          <Icon className="text-muted" />
          <span className="truncate font-medium">{file.filename}</span>
          <span className="shrink-0 text-xs text-muted">{formatBytes(file.size_bytes)}</span>
        </button>
      )}
      {previewing && <Preview id={id} onClose={() => setPreviewing(false)} />}
    </>
  );
}

/** Reads the attachment again, which renews an address that is about to expire. */
function Preview({ id, onClose }: { id: string; onClose: () => void }) {
  const file = useQuery(attachmentQuery(id)).data!;
  const kind = previewKind(file);
  return (
    <Dialog wide title={file.filename} onClose={onClose}>
      {kind === "picture" && (
        <img src={file.download_url} alt={file.filename} className="mx-auto max-h-[68dvh]" />
      )}
      {/* oxlint-disable-next-line jsx-a11y/media-has-caption -- An upload comes without any. */}
      {kind === "video" && <video src={file.download_url} controls className="mx-auto max-h-[68dvh]" />}
      {kind === "text" && <Text file={file} />}
      <div className="mt-4 flex items-center justify-end gap-3 text-muted">
        {formatBytes(file.size_bytes)}
        <Button className="text-ink" onClick={() => void download(file).catch(toastError)}>
          <Download className="size-3.5" />
          {t.download}
        </Button>
      </div>
    </Dialog>
  );
}

function Text({ file: { id } }: { file: Attachment }) {
  const query = useQuery({
    queryKey: ["attachment text", id],
    queryFn: () => body(api.GET("/api/attachments/{id}/content", { ...byId(id), parseAs: "text" })),
  });
  return (
    <Loaded query={query}>
      {(text) => (
        <pre
          // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- The keyboard must be able to scroll it.
          tabIndex={0}
          className="max-h-[62dvh] overflow-auto rounded-md border bg-sunken p-3 font-mono text-xs/5"
        >
          {text}
        </pre>
      )}
    </Loaded>
  );
}
