import type { FileDiff as WireFile, Hunk as WireHunk, Side } from "@/api/schema";

export interface Line {
  kind: "context" | "added" | "removed";
  text: string;
  /** Its number on each side that has it. */
  old?: number;
  new?: number;
  hunk: Hunk;
  /** Its place among the hunk's lines. */
  index: number;
  /** The line that it replaces, or that replaces it. */
  partner?: Line;
  lacksNewline?: boolean;
}

export interface Hunk {
  path: string;
  lines: Line[];
  /** How many unchanged lines lie before it, unshown. */
  skipped: number;
  heading: string;
}

export type FileDiff = Omit<WireFile, "hunks"> & { hunks: Hunk[] };

/** A place for a comment. */
export interface Anchor {
  path: string;
  side: Side;
  line: number;
}

export const anchorKey = ({ path, side, line }: Anchor) => `${side}:${line}:${path}`;

/** A line that both sides have is known by its new number. */
export function anchorOf(line: Line): Anchor {
  const side = line.new === undefined ? "old" : "new";
  return { path: line.hunk.path, side, line: line[side]! };
}

/** Numbers and pairs the lines, and puts the files in the order of a file tree. */
export function readFiles(files: WireFile[]): FileDiff[] {
  const byPath = new Map<string, FileDiff>();
  for (const file of files.map(readFile)) {
    const earlier = byPath.get(file.path);
    // Git tells of a file that became a link, or the reverse, as a deletion and then an addition.
    byPath.set(file.path, earlier ? joined(earlier, file) : file);
  }
  return [...byPath.values()].toSorted((a, b) => inTreeOrder(a.path, b.path));
}

function joined({ deletions, hunks }: FileDiff, added: FileDiff): FileDiff {
  return { ...added, change: "modified", deletions, hunks: [...hunks, ...added.hunks] };
}

const isLast = (parts: string[], at: number) => at === parts.length - 1;

/** Directories come before the files beside them. */
function inTreeOrder(first: string, second: string): number {
  const [a, b] = [first.split("/"), second.split("/")];
  const at = a.findIndex((part, at) => part !== b[at] || isLast(a, at) || isLast(b, at));
  return Number(isLast(a, at)) - Number(isLast(b, at)) || (a[at]! < b[at]! ? -1 : 1);
}

function readFile(file: WireFile): FileDiff {
  let shownUpTo = 0;
  const hunks = file.hunks.map((wire) => {
    const hunk = readHunk(file.path, wire, Math.max(0, wire.old_start - shownUpTo - 1));
    shownUpTo = hunk.lines.findLast((line) => line.old !== undefined)?.old ?? shownUpTo;
    return hunk;
  });
  return { ...file, hunks };
}

function readHunk(path: string, { old_start, new_start, heading, lines }: WireHunk, skipped: number): Hunk {
  const hunk: Hunk = { path, lines: [], skipped, heading };
  let [before, after] = [old_start, new_start];
  let unpaired: Line[] = [];
  for (const raw of lines) {
    const last = hunk.lines.at(-1);
    if (raw.startsWith("\\")) {
      if (last) last.lacksNewline = true;
      continue;
    }
    const kind = raw.startsWith("+") ? "added" : raw.startsWith("-") ? "removed" : "context";
    const line: Line = {
      kind,
      text: raw.slice(1).replace(/\r$/, ""),
      old: kind === "added" ? undefined : before++,
      new: kind === "removed" ? undefined : after++,
      hunk,
      index: hunk.lines.length,
    };
    if (kind === "context") unpaired = [];
    if (kind === "removed") unpaired.push(line);
    if (kind === "added") line.partner = unpaired.shift();
    if (line.partner) line.partner.partner = line;
    hunk.lines.push(line);
  }
  return hunk;
}

/** Changes when the file's lines do, so that a mark on it can lapse. */
export function fingerprint({ hunks, change, mode }: FileDiff): number {
  let hash = 0;
  const fold = (text: string) => {
    for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  };
  fold(`${change} ${mode}`);
  for (const { lines } of hunks) for (const { kind, text } of lines) fold(kind + text);
  return hash;
}
