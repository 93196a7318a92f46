import { type Anchor, type FileDiff, type Line, anchorKey, anchorOf } from "./patch";

export type Layout = "unified" | "split";

type Content =
  | { type: "file" }
  /** In place of the lines of a file that has none to show. */
  | { type: "blank" }
  | { type: "gap"; skipped: number; heading: string }
  | { type: "line"; line: Line }
  | { type: "pair"; old?: Line; new?: Line }
  | { type: "notes"; anchor: Anchor };

export type Row = Content & { key: string; file: FileDiff };

interface Arrangement {
  layout: Layout;
  /** By path. */
  folded: ReadonlySet<string>;
  /** The keys of the anchors that have something under them. */
  noted: ReadonlySet<string>;
}

/** Every file's heading and lines as one list, so that one scroller can window them all. */
export function arrange(files: FileDiff[], { layout, folded, noted }: Arrangement): Row[] {
  const rows: Row[] = [];
  for (const file of files) {
    const add = (name: string, content: Content) =>
      rows.push({ ...content, key: `${name}:${file.path}`, file });
    add("file", { type: "file" });
    if (folded.has(file.path)) continue;
    if (file.hunks.length === 0) add("blank", { type: "blank" });
    // A new or a deleted file has only one side.
    const split = layout === "split" && file.change !== "added" && file.change !== "deleted";
    for (const [at, { lines, skipped, heading }] of file.hunks.entries()) {
      if (skipped > 0) add(`gap ${at}`, { type: "gap", skipped, heading });
      for (const line of lines) {
        if (split && line.kind === "added" && line.partner) continue;
        const shown = split && line.partner ? [line, line.partner] : [line];
        const on = (side: "old" | "new") => shown.find((candidate) => candidate[side] !== undefined);
        add(
          `${layout} ${at} ${line.index}`,
          split ? { type: "pair", old: on("old"), new: on("new") } : { type: "line", line },
        );
        if (noted.size === 0) continue;
        for (const anchor of shown.map(anchorOf)) {
          if (noted.has(anchorKey(anchor)))
            add(`notes ${anchor.side} ${anchor.line}`, { type: "notes", anchor });
        }
      }
    }
  }
  return rows;
}

export function linesOf(row: Row): Line[] {
  if (row.type === "line") return [row.line];
  return row.type === "pair" ? [row.old ?? [], row.new ?? []].flat() : [];
}
