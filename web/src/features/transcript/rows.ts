import type { Message } from "@/api/schema";

/** A step, with its result if it is a tool call that has one. */
export interface Row {
  message: Message;
  result?: Message;
}

export function transcriptRows(messages: Message[]): Row[] {
  const rows: Row[] = [];
  const open = new Map<string, Row>();
  for (const message of messages) {
    const callId = message.call_id ?? "";
    const call = message.type === "tool_result" && open.get(callId);
    if (call) {
      call.result = message;
      open.delete(callId);
    } else {
      rows.push({ message });
      if (message.type === "tool_use") open.set(callId, rows.at(-1)!);
    }
  }
  return rows;
}

export function hasFailed({ message, result }: Row): boolean {
  return Boolean((result ?? message).is_error);
}

/** `text` is in lower case. */
export function rowHolds({ message, result }: Row, text: string): boolean {
  const inputs = Object.values(message.input ?? {}).map(plainText);
  const parts = [message.content, message.tool, message.output, result?.output, ...inputs];
  return parts.some((part) => part?.toLowerCase().includes(text));
}

/** A tool's argument as lines of text. */
export function plainText(value: unknown): string {
  if (Array.isArray(value)) return value.map(plainText).join("\n");
  if (typeof value !== "object" || value === null) return String(value ?? "");
  return Object.entries(value)
    .map(([name, inner]) => `${name}: ${plainText(inner)}`)
    .join("\n");
}

export interface Span {
  from: number;
  to: number;
}

export const lengthOf = (spans: Span[]) => spans.reduce((total, { from, to }) => total + to - from, 0);

/** At most `most` spans of the same total length: neighbours close ranks. */
export function coarsen(spans: Span[], most: number): Span[] {
  const size = Math.ceil(spans.length / most) || 1;
  return Array.from({ length: Math.ceil(spans.length / size) }, (_, index) => {
    const group = spans.slice(index * size, (index + 1) * size);
    return { from: group[0]!.from, to: group[0]!.from + lengthOf(group) };
  });
}

/** When some tool was running. Calls that overlap count once, and one without a result has no end. */
export function toolSpans(rows: Row[]): Span[] {
  const spans: Span[] = [];
  for (const { message, result } of rows) {
    if (message.type !== "tool_use") continue;
    const from = Date.parse(message.created_at);
    const to = Math.max(from, result ? Date.parse(result.created_at) : Infinity);
    const last = spans.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else spans.push({ from, to });
  }
  return spans;
}
