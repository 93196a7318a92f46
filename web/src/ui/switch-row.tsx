import { Switch } from "radix-ui";
import { useId } from "react";

import { useAtOnce } from "./at-once";

interface SwitchRowProps {
  label: string;
  hint: string;
  checked: boolean;
  disabled?: boolean;
  /** Resolves once `checked` holds the change. */
  save: (checked: boolean) => Promise<unknown>;
}

/** A setting that takes effect at once, for a `RowGroup`. */
export function SwitchRow({ label, hint, checked: saved, disabled, save }: SwitchRowProps) {
  const id = useId();
  const [checked, change] = useAtOnce(saved, save);
  return (
    <div className="flex items-center gap-4 border-b px-3.5 py-3">
      <div className="min-w-0 flex-1">
        <label htmlFor={id} className="font-medium">
          {label}
        </label>
        <p id={`${id}-hint`} className="text-xs text-muted">
          {hint}
        </p>
      </div>
      <Switch.Root
        {...{ id, checked, disabled }}
        aria-describedby={`${id}-hint`}
        onCheckedChange={change}
        className="h-5 w-8.5 shrink-0 rounded-full bg-line-strong p-0.5 transition-colors disabled:opacity-50 aria-checked:bg-accent"
      >
        <Switch.Thumb className="block size-4 rounded-full bg-white shadow-card transition-transform data-[state=checked]:translate-x-3.5" />
      </Switch.Root>
    </div>
  );
}
