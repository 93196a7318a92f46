import { type ReactNode, useState } from "react";

import { Button } from "./button";
import { Input } from "./form";
import { t } from "./strings";

interface ValueFormProps {
  label: string;
  /** The input's. */
  type?: string;
  value?: string | null;
  /** The button's label, if not "Save". */
  action?: string;
  /** It cannot be cleared. */
  required?: boolean;
  /** Given an empty text to clear the value. */
  onSave: (value: string) => void;
  children?: ReactNode;
}

/** One typed value, for a `Popover` or a bare `Dialog`. */
export function ValueForm({
  label,
  type,
  value,
  action = t.save,
  required,
  onSave,
  children,
}: ValueFormProps) {
  const [text, setText] = useState(value ?? "");
  return (
    <form
      className="space-y-2.5 p-3"
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        onSave(text.trim());
      }}
    >
      <Input
        autoFocus
        aria-label={label}
        placeholder={label}
        type={type}
        step="any"
        required={required}
        value={text}
        onValue={setText}
      />
      <div className="flex items-center gap-2">
        <span className="flex-1">{children}</span>
        {value && !required && (
          <Button variant="ghost" onClick={() => onSave("")}>
            {t.clear}
          </Button>
        )}
        <Button type="submit" variant="primary">
          {action}
        </Button>
      </div>
    </form>
  );
}
