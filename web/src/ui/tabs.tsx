import { createLink } from "@tanstack/react-router";
import clsx from "clsx";
import type { ComponentProps, ReactNode } from "react";

/** The parts of a page, each of which has a URL. */
export function Tabs({ label, children }: { label: string; children: ReactNode }) {
  return (
    <nav aria-label={label} className="flex gap-5 border-b">
      {children}
    </nav>
  );
}

export const TabLink = createLink(
  ({ current, children, ...link }: ComponentProps<"a"> & { current: boolean }) => (
    <a
      {...link}
      aria-current={current ? "page" : undefined}
      className={clsx(
        "-mb-px border-b-2 py-2 font-medium whitespace-nowrap",
        current ? "border-accent" : "border-transparent text-muted hover:text-ink",
      )}
    >
      {children}
    </a>
  ),
);
