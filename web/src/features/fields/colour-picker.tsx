import { Picker } from "@/ui/picker";

import { SwatchIcon } from "./chips";
import { COLOURS } from "./colours";
import { t } from "./strings";

interface ColourPickerProps {
  value?: string | null;
  onPick: (colour: string) => void;
}

export function ColourPicker({ value, onPick }: ColourPickerProps) {
  const options = (Object.keys(COLOURS) as (keyof typeof COLOURS)[]).map((name) => ({
    value: COLOURS[name],
    label: t.colours[name],
    icon: <SwatchIcon color={COLOURS[name]} />,
  }));
  const trigger = (
    <button
      type="button"
      aria-label={t.colour}
      className="grid size-8.5 shrink-0 place-items-center rounded-md border border-line-strong hover:bg-hover"
    >
      <span className="size-3.5 rounded-full bg-muted" style={{ background: value ?? undefined }} />
    </button>
  );
  return <Picker label={t.colour} value={value ?? undefined} {...{ options, onPick, trigger }} />;
}
