import { liveQuery, queryClient } from "@/api/cache";
import { api, body, byId } from "@/api/client";
import type { Attachment } from "@/api/schema";
import { formatBytes } from "@/lib/format";

import { link } from "./links";
import { t } from "./strings";

const MOST_BYTES = 100 * 2 ** 20;
const MOST_TEXT_BYTES = 500_000;
/** A `download_url` works for at least 15 minutes. */
const FRESH_MS = 10 * 60_000;

export function attachmentQuery(id: string) {
  const query = liveQuery({
    key: ["attachment", id],
    load: () => body(api.GET("/api/attachments/{id}", byId(id))),
    staleAfter: ({ subject_id, action }) => subject_id === id && action === "deleted",
  });
  return { ...query, staleTime: FRESH_MS, refetchOnWindowFocus: false };
}

export async function uploadFile(file: File): Promise<Attachment> {
  if (file.size > MOST_BYTES) throw new Error(t.tooLarge(file.name, formatBytes(file.size)));
  const form = new FormData();
  form.set("file", file);
  return body(api.POST("/api/upload-file", { body: { file: "" }, bodySerializer: () => form }));
}

export async function download({ id, filename }: Attachment) {
  const { download_url: href } = await queryClient.fetchQuery(attachmentQuery(id));
  Object.assign(document.createElement("a"), { href, download: filename }).click();
}

/** How a file can be shown, if it can. SVG is shown as its source, since it may hold a script. */
export function previewKind({ content_type: type, size_bytes: size }: Attachment) {
  if (/^image\/(?:avif|gif|jpeg|png|webp)$/.test(type)) return "picture";
  if (/^video\/(?:mp4|quicktime|webm)$/.test(type)) return "video";
  return /^text\/|[/+-](?:json|xml|yaml|toml|sh|sql)$/.test(type) && size <= MOST_TEXT_BYTES
    ? "text"
    : undefined;
}

export function fileLink(file: Attachment): string {
  return (previewKind(file) === "picture" ? "!" : "!file") + link(file.filename, file.markdown_url);
}
