import { withLocalTimes } from "@/lib/format";

/** A sentence of the server's. It is written for a terminal too: often in lower case, with commands in backticks. */
export function Sentence({ children }: { children?: string | null }) {
  // Only a plain word takes a capital; a field's name or a path would become wrong.
  const text = withLocalTimes(children ?? "").replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  return <WithCode>{text}</WithCode>;
}

/** Shows what is between backticks as code. */
export function WithCode({ children: text }: { children: string }) {
  return text.split(/`([^`\n]+)`/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <code key={index} className="rounded bg-pressed px-1 py-px font-mono text-[0.92em]">
        {part}
      </code>
    ),
  );
}
