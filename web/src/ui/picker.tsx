import clsx from "clsx";
import { Command, defaultFilter } from "cmdk";
import { Check, ChevronDown, Plus } from "lucide-react";
import { Popover as Radix } from "radix-ui";
import { type ComponentProps, type ReactNode, useState } from "react";

import { CONTROL } from "./form";
import { t } from "./strings";

export interface Option<V extends string = string> {
  value: V;
  label: string;
  /** Shown in place of the label. */
  content?: ReactNode;
  icon?: ReactNode;
  /** A second line, such as why it is disabled. */
  note?: ReactNode;
  trailing?: ReactNode;
  group?: string;
  disabled?: boolean;
}

interface OptionListProps<V extends string> {
  label: string;
  options: Option<V>[];
  /** A list, if several can be chosen. */
  value?: string | string[];
  onPick: (value: V) => void;
  /** With this, the caller narrows and orders the options. */
  onSearch?: (search: string) => void;
  /** What to say when there are no options. */
  empty?: string;
  /** Offers to make what was typed, unless an option has that name. */
  create?: { label: (name: string) => string; run: (name: string) => void };
}

/** A filterable list, for a `Popover` or a bare `Dialog`. */
export function OptionList<V extends string>(props: OptionListProps<V>) {
  const { label, options, value, onPick, onSearch, empty = t.noMatches, create } = props;
  const [search, setSearch] = useState("");
  const typed = search.trim();
  const shown = onSearch ? options : narrow(options, typed);
  const groups = [...new Set(shown.map((option) => option.group))];
  const several = Array.isArray(value);
  const isNew = typed !== "" && !options.some((option) => option.label.toLowerCase() === typed.toLowerCase());

  function type(text: string) {
    setSearch(text);
    onSearch?.(text);
  }

  function pick(picked: V) {
    onPick(picked);
    if (several) type("");
  }

  return (
    <Command
      label={label}
      loop
      shouldFilter={false}
      defaultValue={!several && value ? `=${value}` : undefined}
    >
      <Command.Input
        autoFocus
        value={search}
        onValueChange={type}
        placeholder={`${label}…`}
        className="h-10 w-full border-b px-3 outline-none"
      />
      <Command.List label={label} className="max-h-[min(24rem,55dvh)] scroll-py-1 overflow-y-auto p-1">
        {groups.map((group) => (
          <Command.Group
            key={group ?? ""}
            heading={group && <div className="px-2 pt-2 pb-1 text-xs text-muted">{group}</div>}
          >
            {shown
              .filter((option) => option.group === group)
              .map((option) => (
                <Item
                  key={option.value}
                  option={option}
                  chosen={[value].flat().includes(option.value)}
                  onPick={pick}
                />
              ))}
          </Command.Group>
        ))}
        {create && isNew ? (
          <Item
            option={{ value: "+", label: create.label(typed), icon: <Plus className="text-muted" /> }}
            onPick={() => {
              create.run(typed);
              type("");
            }}
          />
        ) : (
          <Command.Empty className="p-4 text-center text-muted">{empty}</Command.Empty>
        )}
      </Command.List>
    </Command>
  );
}

/** The options whose labels match, best first. */
export function narrow<O extends Option>(options: O[], search: string): O[] {
  if (!search) return options;
  return options
    .map((option) => ({ option, score: defaultFilter(option.label, search) }))
    .filter(({ score }) => score > 0)
    .toSorted((a, b) => b.score - a.score)
    .map(({ option }) => option);
}

function Item<V extends string>(props: { option: Option<V>; chosen?: boolean; onPick: (value: V) => void }) {
  const { option, chosen, onPick } = props;
  return (
    <Command.Item
      // cmdk would replace an empty value with the item's text.
      value={`=${option.value}`}
      // It keeps `aria-selected` for the item that Enter would pick.
      aria-checked={chosen || undefined}
      disabled={option.disabled}
      onSelect={() => onPick(option.value)}
      className="menu-item aria-disabled:text-muted aria-selected:bg-pressed"
    >
      {option.icon}
      <span className="min-w-0 flex-1">
        <span className="block truncate">{option.content ?? option.label}</span>
        {option.note && <span className="line-clamp-2 text-xs text-muted">{option.note}</span>}
      </span>
      {option.trailing}
      {chosen && <Check className="text-soft" />}
    </Command.Item>
  );
}

const PLACEMENT = { align: "start", sideOffset: 4, collisionPadding: 8 } as const;

interface PanelProps {
  label: string;
  anchor: HTMLElement;
  onClose: () => void;
  children: ReactNode;
}

/** A popover that is open for as long as it is rendered. For rows, which cannot each afford their own. */
export function Panel({ label, anchor, onClose, children }: PanelProps) {
  // The row may leave the page while this is open, as the very change that it makes moves the issue.
  const [place] = useState(() => anchor.getBoundingClientRect());
  const [virtualRef] = useState({ current: { getBoundingClientRect: () => place } });
  return (
    <Radix.Root open onOpenChange={onClose} modal>
      <Radix.Anchor virtualRef={virtualRef} />
      <Radix.Portal>
        <Radix.Content
          aria-label={label}
          {...PLACEMENT}
          onCloseAutoFocus={() => document.activeElement === document.body && anchor.focus()}
          className="floating max-h-(--radix-popover-content-available-height) w-72 overflow-y-auto"
        >
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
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
          {...PLACEMENT}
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
