import { Field, Input } from "@/ui/form";

import { t } from "./entrance-strings";

const MIN_LENGTH = 10;

interface PasswordFieldProps {
  label: string;
  isNew?: boolean;
  value: string;
  onValue: (value: string) => void;
}

export function PasswordField({ label, isNew, ...input }: PasswordFieldProps) {
  return (
    <Field label={label} hint={isNew && t.atLeast(MIN_LENGTH)}>
      <Input
        required
        type="password"
        minLength={isNew ? MIN_LENGTH : undefined}
        autoComplete={isNew ? "new-password" : "current-password"}
        {...input}
      />
    </Field>
  );
}
