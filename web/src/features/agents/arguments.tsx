import type { ComponentProps } from "react";

import { Textarea } from "@/ui/form";

type Props = Omit<ComponentProps<"textarea">, "value" | "onChange"> & {
  value: string[];
  onChange: (args: string[]) => void;
};

/** An argument to a line, so that none needs quoting. Send the value through `withoutBlanks`. */
export function ArgumentsInput({ value, onChange, ...props }: Props) {
  return (
    <Textarea
      {...props}
      spellCheck={false}
      className="font-mono text-xs"
      value={value.join("\n")}
      onValue={(text) => onChange(text.split("\n"))}
    />
  );
}

export const withoutBlanks = (args: string[]) => args.filter((arg) => arg.trim());
