import clsx from "clsx";
import { Ellipsis, type LucideIcon } from "lucide-react";
import { DropdownMenu as Radix } from "radix-ui";
import type { ReactNode } from "react";

import { IconButton } from "./button";
import { t } from "./strings";

interface MenuProps {
  /** Names the "…" button. */
  label?: string;
  /** In place of that button. */
  trigger?: ReactNode;
  children: ReactNode;
}

/** A short list of actions. To choose a value, use a `Picker`. */
export function Menu({ label = t.moreActions, trigger, children }: MenuProps) {
  return (
    <Radix.Root modal={false}>
      <Radix.Trigger asChild>{trigger ?? <IconButton icon={Ellipsis} label={label} />}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content align="end" sideOffset={4} collisionPadding={8} className="floating min-w-48 p-1">
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface MenuItemProps {
  icon: LucideIcon;
  danger?: boolean;
  disabled?: boolean;
  onSelect: () => void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, danger, children, ...item }: MenuItemProps) {
  return (
    <Radix.Item
      {...item}
      className={clsx(
        "menu-item data-disabled:opacity-50 data-highlighted:bg-pressed",
        danger && "text-danger",
      )}
    >
      <Icon className={clsx(!danger && "text-muted")} />
      {children}
    </Radix.Item>
  );
}

export function MenuSeparator() {
  return <Radix.Separator className="-mx-1 my-1 border-t" />;
}
