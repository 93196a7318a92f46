import clsx from "clsx";
import { Eye, EyeOff, Plus, X } from "lucide-react";
import { useState } from "react";

import { Button, IconButton } from "@/ui/button";
import { CONTROL, Input } from "@/ui/form";
import { Sentence } from "@/ui/sentence";

import { t } from "./page-strings";

export type Row = [name: string, value: string];

/** Throws if a name is there twice, as one of its values would be lost. */
export function toRecord(rows: Row[]): Record<string, string> {
  const filled = rows
    .filter(([name, value]) => name || value)
    .map(([name, value]): Row => [name.trim(), value]);
  const twice = filled.find(([name], at) => filled.findIndex(([other]) => other === name) !== at);
  if (twice) throw new Error(t.twice(twice[0]));
  return Object.fromEntries(filled);
}

interface Props {
  label: string;
  rows: Row[];
  onChange: (rows: Row[]) => void;
}

/** Names with secret values. Keep them in state, never in a draft, which the browser stores. */
export function SecretRows({ label, rows, onChange }: Props) {
  const [shown, setShown] = useState(false);
  return (
    <fieldset className="min-w-0 space-y-2">
      <legend className="mb-1.5 font-medium">{label}</legend>
      {rows.map(([name, value], at) => (
        <div key={at} className="grid grid-cols-[2fr_3fr_auto] items-start gap-2 font-mono text-xs">
          <Input
            aria-label={t.name}
            placeholder={t.name}
            autoComplete="off"
            spellCheck={false}
            value={name}
            onValue={(typed) => onChange(rows.with(at, [typed, value]))}
          />
          {/* Not an input, which would drop the line breaks of a pasted key. */}
          <textarea
            aria-label={t.value}
            placeholder={t.value}
            rows={1}
            autoComplete="off"
            spellCheck={false}
            className={clsx(
              CONTROL,
              "field-sizing-content max-h-32 min-w-0 resize-none",
              !shown && value && "[-webkit-text-security:disc]",
            )}
            value={value}
            onChange={(event) => onChange(rows.with(at, [name, event.target.value]))}
          />
          <IconButton icon={X} label={t.removeRow} onClick={() => onChange(rows.toSpliced(at, 1))} />
        </div>
      ))}
      <div className="flex gap-2">
        <Button onClick={() => onChange([...rows, ["", ""]])}>
          <Plus />
          {t.addRow}
        </Button>
        {rows.length > 0 && (
          <IconButton
            icon={shown ? EyeOff : Eye}
            label={t.showValues}
            aria-pressed={shown}
            onClick={() => setShown(!shown)}
          />
        )}
      </div>
      <p className="text-xs text-muted">
        <Sentence>{t.machineSecret}</Sentence>
      </p>
    </fieldset>
  );
}
