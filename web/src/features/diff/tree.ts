import type { FileDiff } from "./patch";

export interface TreeRow {
  /** A directory's ends with a slash. */
  path: string;
  name: string;
  depth: number;
  file?: FileDiff;
}

/** Takes files in tree order. Directories that hold only one another share a row. */
export function treeRows(files: FileDiff[], closed: ReadonlySet<string>, under = "", depth = 0): TreeRow[] {
  const rows: TreeRow[] = [];
  for (let at = 0; at < files.length;) {
    const file = files[at]!;
    const directory = directoryBelow(under, file);
    if (!directory) {
      rows.push({ path: file.path, name: file.path.slice(under.length), depth, file });
      at++;
      continue;
    }
    const inside = files.filter(({ path }) => path.startsWith(directory));
    const path = deepestShared(directory, inside);
    at += inside.length;
    rows.push({ path, name: path.slice(under.length, -1), depth });
    if (!closed.has(path)) rows.push(...treeRows(inside, closed, path, depth + 1));
  }
  return rows;
}

function deepestShared(directory: string, files: FileDiff[]): string {
  const deeper = directoryBelow(directory, files[0]!);
  return deeper && files.every(({ path }) => path.startsWith(deeper))
    ? deepestShared(deeper, files)
    : directory;
}

/** The directory right under `under` that leads to the file; empty if the file is there itself. */
function directoryBelow(under: string, { path }: FileDiff): string {
  return path.slice(0, path.indexOf("/", under.length) + 1);
}
