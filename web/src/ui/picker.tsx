import clsx from "clsx";
import { Command, defaultFilter } from "cmdk";
import { Check, ChevronDown } from "lucide-react";
import { Popover as Radix } from "radix-ui";
import { type ComponentProps, type ReactNode, useState } from "react";

import { CONTROL } from "./form";
import { t } from "./strings";

export interface Option<V extends string = string> {
  value: V;
  label: string;
  icon?: ReactNode;
  /** A second line, such as why it is disabled. */
  note?: string;
  trailing?: ReactNode;
  group?: string;
  disabled?: boolean;
}

interface OptionListProps<V extends string> {
  label: string;
  options: Option<V>[];
  value?: string;
  onPick: (value: V) => void;
  onSearch?: (search: string) => void;
}

/** A filterable list, for a `Popover` or a bare `Dialog`. */
export function OptionList<V extends string>({
  label,
  options,
  value,
  onPick,
  onSearch,
}: OptionListProps<V>) {
  const groups = [...new Set(options.map((option) => option.group))];
  return (
    <Command label={label} loop defaultValue={value && `=${value}`} filter={matchLabel}>
      <Command.Input
        autoFocus
        onValueChange={onSearch}
        placeholder={`${label}…`}
        className="h-10 w-full border-b px-3 outline-none"
      />
      <Command.List label={label} className="max-h-[min(22rem,50dvh)] scroll-py-1 overflow-y-auto p-1">
        <Command.Empty className="p-4 text-center text-muted">{t.noMatches}</Command.Empty>
        {groups.map((group) => (
          <Command.Group
            key={group ?? ""}
            heading={group && <div className="px-2 pt-2 pb-1 text-xs text-muted">{group}</div>}
          >
            {options
              .filter((option) => option.group === group)
              .map((option) => (
                <Item key={option.value} option={option} chosen={option.value === value} onPick={onPick} />
              ))}
          </Command.Group>
        ))}
      </Command.List>
    </Command>
  );
}

/** Values are ids, which nobody means to search. */
function matchLabel(_value: string, search: string, keywords: string[] = []) {
  return defaultFilter(keywords.join(" "), search);
}

function Item<V extends string>(props: { option: Option<V>; chosen: boolean; onPick: (value: V) => void }) {
  const { option, chosen, onPick } = props;
  return (
    <Command.Item
      // cmdk would replace an empty value with the item's text.
      value={`=${option.value}`}
      keywords={[option.label]}
      disabled={option.disabled}
      onSelect={() => onPick(option.value)}
      className="menu-item aria-disabled:text-muted aria-selected:bg-pressed"
    >
      {option.icon}
      <span className="min-w-0 flex-1">
        <span className="block truncate">{option.label}</span>
        {option.note && <span className="block text-xs text-muted">{option.note}</span>}
      </span>
      {option.trailing}
      {chosen && <Check className="text-soft" />}
    </Command.Item>
  );
}

interface PopoverProps {
  label: string;
  trigger: ReactNode;
  children: (close: () => void) => ReactNode;
}

export function Popover({ label, trigger, children }: PopoverProps) {
  const [open, setOpen] = useState(false);
  return (
    <Radix.Root open={open} onOpenChange={setOpen} modal>
      <Radix.Trigger asChild>{trigger}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content
          aria-label={label}
          align="start"
          sideOffset={4}
          collisionPadding={8}
          className="floating w-72 min-w-(--radix-popover-trigger-width)"
        >
          {children(() => setOpen(false))}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

export function Picker<V extends string>({
  trigger,
  onPick,
  ...list
}: OptionListProps<V> & { trigger: ReactNode }) {
  return (
    <Popover label={list.label} trigger={trigger}>
      {(close) => (
        <OptionList
          {...list}
          onPick={(value) => {
            close();
            onPick(value);
          }}
        />
      )}
    </Popover>
  );
}

type SelectProps<V extends string> = OptionListProps<V> & Pick<ComponentProps<"button">, "id" | "disabled">;

/** A picker that looks like a form's control. */
export function Select<V extends string>({ label, options, value, onPick, ...button }: SelectProps<V>) {
  const chosen = options.find((option) => option.value === value);
  const trigger = (
    <button type="button" {...button} className={clsx(CONTROL, "flex items-center gap-2 text-left")}>
      {chosen?.icon}
      <span className={clsx("flex-1 truncate", !chosen && "text-muted")}>{chosen?.label ?? t.choose}</span>
      {chosen?.trailing}
      <ChevronDown className="text-muted" />
    </button>
  );
  return <Picker {...{ label, options, value, onPick, trigger }} />;
}
