import { syntaxTree } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";

/** The start of a mention or of an issue's key, which ends at the cursor. */
export interface Trigger {
  kind: "mention" | "issue";
  from: number;
  to: number;
  /** What follows the `@` or the prefix. */
  query: string;
}

/** Not in an email address or a path. A name may hold one space, and may follow Chinese text directly. */
const MENTION = /(?<![\w/.@＠-])[@＠]((?:[^\s@＠]{1,40}(?: [^\s@＠]{1,40})?)?)$/;
const VERBATIM = /Code|URL|Autolink/;

export function findTrigger(state: EditorState, issuePrefix: string): Trigger | undefined {
  const { head: to, empty } = state.selection.main;
  if (!empty || VERBATIM.test(syntaxTree(state).resolveInner(to, -1).name)) return undefined;
  const before = state.sliceDoc(Math.max(state.doc.lineAt(to).from, to - 100), to);
  const key = new RegExp(`(?<![\\w/-])${issuePrefix}-(\\d{0,9}|\\p{L}[\\p{L}\\d]{0,39})$`, "u").exec(before);
  const match = key ?? MENTION.exec(before);
  if (!match) return undefined;
  return { kind: key ? "issue" : "mention", from: to - match[0].length, to, query: match[1]! };
}
