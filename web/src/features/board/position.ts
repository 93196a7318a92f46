import type { Issue } from "@/api/schema";

/**
 * The position that puts an issue at `index` among `others`, which do not include it. It is a little off
 * the middle, since nothing could later be dropped between two issues that came to share a position.
 */
export function positionAt(others: Pick<Issue, "position">[], index: number): number {
  const [before, after] = [others[index - 1]?.position, others[index]?.position];
  const low = before ?? (after ?? 0) - 1;
  const high = after ?? low + 1;
  return low + (high - low) * (0.45 + Math.random() / 10);
}
