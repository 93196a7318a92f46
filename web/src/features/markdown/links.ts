/** The links that Markdown uses for people, issues and files. */

const MENTION = /^mention:\/\/(\w+)\/([\w-]+)$/;
const ATTACHMENT = /^\/api\/attachments\/([\da-f-]{36})(?:[/?]|$)/;

/** A chip, both where Markdown is read and where it is edited. */
export const CHIP = "rounded bg-accent/10 px-1 py-px text-[0.93em] font-medium text-link";

export function parseMention(url: string): { type: string; id: string } | undefined {
  const [, type, id] = MENTION.exec(url) ?? [];
  return type && id ? { type, id } : undefined;
}

/** The id of the attachment that a link leads to, if it leads to one of this server's. */
export function attachmentId(url: string, origin: string = location.origin): string | undefined {
  return ATTACHMENT.exec(url.startsWith(`${origin}/`) ? url.slice(origin.length) : url)?.[1];
}

/** A link whose text reads as `label`, whatever Markdown that holds. */
export function link(label: string, url: string): string {
  return `[${label.replaceAll(/[\\[\]*_`<>~&|]/g, "\\$&").replaceAll(/[\r\n]+/g, " ")}](${url})`;
}

export function unescapeLabel(source: string): string {
  return source.replaceAll(/\\([!-/:-@[-`{-~])/g, "$1");
}
