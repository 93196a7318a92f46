import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import { Slot, Tooltip } from "radix-ui";
import type { ComponentProps } from "react";

const VARIANTS = {
  primary: "h-7.5 rounded-md bg-accent px-3 font-medium text-white shadow-card hover:brightness-110",
  secondary: "h-7.5 rounded-md border bg-raised px-2.5 font-medium shadow-card hover:border-line-strong",
  danger: "h-7.5 rounded-md border border-danger/30 px-2.5 font-medium text-danger hover:bg-danger/10",
  ghost: "h-7.5 rounded-md px-2 text-soft hover:bg-hover hover:text-ink data-[state=open]:bg-hover",
  pill: "h-7 rounded-full border px-2.5 text-xs text-soft hover:bg-hover aria-pressed:border-accent aria-pressed:bg-accent/10",
};

export interface ButtonProps extends ComponentProps<"button"> {
  variant?: keyof typeof VARIANTS;
  busy?: boolean;
  /** Style the child, such as a link, as a button. */
  asChild?: boolean;
}

export function Button({ variant = "secondary", busy, asChild, className, children, ...props }: ButtonProps) {
  const Element = asChild ? Slot.Root : "button";
  return (
    <Element
      type={asChild ? undefined : "button"}
      {...props}
      disabled={busy || props.disabled}
      className={clsx(
        "inline-flex max-w-full shrink-0 items-center gap-1.5 whitespace-nowrap disabled:opacity-50",
        VARIANTS[variant],
        className,
      )}
    >
      {busy && <LoaderCircle className="animate-spin" />}
      <Slot.Slottable>{children}</Slot.Slottable>
    </Element>
  );
}

interface IconButtonProps extends ComponentProps<"button"> {
  icon: LucideIcon;
  label: string;
}

export function IconButton({ icon: Icon, label, className, ...props }: IconButtonProps) {
  return (
    <Tooltip.Root>
      {/* Without this, a dialog that focuses the button would need Escape twice. */}
      <Tooltip.Trigger asChild onFocus={(event) => event.preventDefault()}>
        <button
          type="button"
          aria-label={label}
          {...props}
          className={clsx(
            "inline-grid size-7 shrink-0 place-items-center rounded-md text-muted hover:bg-hover hover:text-ink disabled:opacity-40",
            className,
          )}
        >
          <Icon />
        </button>
      </Tooltip.Trigger>
      <Tooltip.Portal>
        <Tooltip.Content sideOffset={4} className="z-50 rounded-md bg-ink px-2 py-1 text-xs text-surface">
          {label}
        </Tooltip.Content>
      </Tooltip.Portal>
    </Tooltip.Root>
  );
}
