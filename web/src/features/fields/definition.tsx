import { ArrowDown, ArrowUp, Plus } from "lucide-react";
import { type ReactNode, useId } from "react";

import { openOverlay } from "@/app/overlay";
import { Button } from "@/ui/button";
import { Field, Input } from "@/ui/form";
import { MenuItem } from "@/ui/menu";
import { toastError } from "@/ui/states";

import { ColourPicker } from "./colour-picker";
import { t } from "./strings";

/** What labels, statuses and properties all have. */
export interface Definition {
  name: string;
  description?: string | null;
  color?: string | null;
}

interface DefinitionFieldsProps {
  values: Definition;
  onChange: (changes: { name?: string; description?: string; color?: string }) => void;
}

export function DefinitionFields({ values: { name, description, color }, onChange }: DefinitionFieldsProps) {
  const id = useId();
  return (
    <>
      <div className="space-y-1.5">
        <label htmlFor={id} className="block font-medium">
          {t.name}
        </label>
        <div className="flex gap-2">
          <Input id={id} required value={name} onValue={(name) => onChange({ name })} />
          {color !== undefined && <ColourPicker value={color} onPick={(color) => onChange({ color })} />}
        </div>
      </div>
      <Field label={t.description}>
        <Input value={description ?? ""} onValue={(description) => onChange({ description })} />
      </Field>
    </>
  );
}

interface DefinitionRowProps extends Definition {
  icon: ReactNode;
  /** After the name. */
  detail?: ReactNode;
  /** How many issues have it. */
  uses: number;
  menu?: ReactNode;
}

export function DefinitionRow({ icon, name, description, detail, uses, menu }: DefinitionRowProps) {
  return (
    <div className="list-row pr-2!">
      {icon}
      <div className="min-w-0 flex-1">
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <span className="truncate font-medium">{name}</span>
          {detail}
        </div>
        {description && <p className="truncate text-xs text-muted">{description}</p>}
      </div>
      <span className="shrink-0 text-xs text-muted tabular-nums">{t.uses(uses)}</span>
      <div className="flex w-7 shrink-0">{menu}</div>
    </div>
  );
}

export function AddButton({ label, form }: { label: string; form: Parameters<typeof openOverlay>[0] }) {
  return (
    <Button onClick={() => openOverlay(form)}>
      <Plus />
      {label}
    </Button>
  );
}

interface MoveItemsProps<T> {
  items: T[];
  index: number;
  place: (item: T, position: number) => Promise<unknown>;
}

/** The menu's items that move one of a list up and down. Positions are whole numbers, from 1. */
export function MoveItems<T extends { position: number }>({ items, index, place }: MoveItemsProps<T>) {
  async function swapWith(other: number) {
    const swapped = items.with(index, items[other]!).with(other, items[index]!);
    for (const [at, item] of swapped.entries()) if (item.position !== at + 1) await place(item, at + 1);
  }
  return [
    { icon: ArrowUp, label: t.moveUp, other: index - 1 },
    { icon: ArrowDown, label: t.moveDown, other: index + 1 },
  ].map(({ icon, label, other }) => (
    <MenuItem
      key={label}
      icon={icon}
      disabled={!items[other]}
      onSelect={() => void swapWith(other).catch(toastError)}
    >
      {label}
    </MenuItem>
  ));
}
