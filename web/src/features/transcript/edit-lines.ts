import { diffLines } from "diff";

import type { Row } from "./rows";

/** Past this many differing lines, finding the shortest diff would hold up the page. */
const MOST_EDITS = 2000;

const marked = (sign: string, text: string) =>
  text === ""
    ? []
    : text
        .replace(/\n$/, "")
        .split("\n")
        .map((line) => sign + line);

/** An edit as the lines of a unified diff; absent for any other step. */
export function editLines({ message: { tool, input }, result }: Row): string[] | undefined {
  const { old_string: before, new_string: after, content } = input ?? {};
  if (typeof before === "string" && typeof after === "string") {
    const parts = diffLines(`${before}\n`, `${after}\n`, { maxEditLength: MOST_EDITS });
    if (!parts) return [...marked("-", before), ...marked("+", after)];
    return parts.flatMap(({ added, removed, value }) => marked(added ? "+" : removed ? "-" : " ", value));
  }
  if (tool === "Write" && typeof content === "string") return marked("+", content);
  // Codex gives its diff as the call's result.
  if (tool === "Edit" && result?.output && !result.is_error) return marked("", result.output);
  return undefined;
}
