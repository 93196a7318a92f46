import type { Issue } from "@/api/schema";

/** The position that puts an issue at `index` among `others`, which do not include it. */
export function positionAt(others: Pick<Issue, "position">[], index: number): number {
  const [before, after] = [others[index - 1]?.position, others[index]?.position];
  if (before === undefined) return after === undefined ? 0 : after - 1;
  return after === undefined ? before + 1 : (before + after) / 2;
}
