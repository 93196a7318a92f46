import { useState } from "react";

import { Sentence } from "./sentence";
import { t } from "./strings";

const MOST_LINES = 3;
const MOST_CHARACTERS = 240;

/** A `Sentence` that may run long, such as a program's last output: its start, and the rest on request. */
export function Clamped({ children: text }: { children: string }) {
  const [whole, setWhole] = useState(false);
  const start = [...text.split("\n", MOST_LINES).join("\n")].slice(0, MOST_CHARACTERS).join("");
  if (start === text.trimEnd() || start === text) return <Sentence>{text}</Sentence>;
  return (
    <>
      <Sentence>{whole ? text : `${start}…`}</Sentence>{" "}
      <button
        type="button"
        aria-expanded={whole}
        onClick={() => setWhole(!whole)}
        className="font-normal underline underline-offset-2"
      >
        {whole ? t.showLess : t.showAll}
      </button>
    </>
  );
}
