import { Link, type LinkProps } from "@tanstack/react-router";
import { ChevronRight, Menu } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { create } from "zustand";

import { IconButton } from "./button";
import { t } from "./strings";

/** Whether the sidebar is drawn over the page, on a phone. */
export const useDrawer = create(() => ({ open: false }));

export const closeDrawer = () => useDrawer.setState({ open: false });

/** Leads the title of the browser's tab. */
export const useTitleCount = create(() => ({ count: 0 }));

interface PageProps {
  title: string;
  /** For the browser's tab, if it should say more than the title. */
  documentTitle?: string;
  parent?: { label: string; link: LinkProps };
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, documentTitle = title, parent, actions, children }: PageProps) {
  const count = useTitleCount((title) => title.count);
  useEffect(() => {
    document.title = `${count ? `(${count}) ` : ""}${documentTitle} · Muster`;
  }, [documentTitle, count]);
  return (
    <>
      <header className="flex h-12 shrink-0 items-center gap-1.5 border-b px-3 md:px-5">
        <IconButton
          icon={Menu}
          label={t.openMenu}
          className="md:hidden"
          onClick={() => useDrawer.setState({ open: true })}
        />
        {parent && (
          <>
            <Link
              {...parent.link}
              activeOptions={{ exact: true }}
              className="shrink-0 text-muted hover:text-ink"
            >
              {parent.label}
            </Link>
            <ChevronRight className="size-3.5 text-muted" />
          </>
        )}
        <h1 className="truncate font-semibold">{title}</h1>
        <div className="ml-auto flex shrink-0 items-center gap-2 pl-2">{actions}</div>
      </header>
      <div data-scroller className="relative flex min-h-0 flex-1 flex-col overflow-y-auto">
        {children}
      </div>
    </>
  );
}

/** A reading column. */
export function Column({ children }: { children: ReactNode }) {
  return <div className="mx-auto w-full max-w-[51rem] space-y-9 px-4 py-6 md:px-6 md:py-9">{children}</div>;
}

interface SectionProps {
  title: string;
  hint?: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Section({ title, hint, action, children }: SectionProps) {
  return (
    <section aria-label={title} className="space-y-3">
      <div className="flex items-center justify-between gap-3">
        <div>
          <h2 className="text-base font-semibold">{title}</h2>
          {hint && <p className="text-muted">{hint}</p>}
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}

/** A bordered list of `list-row`s. */
export function RowGroup({ children }: { children: ReactNode }) {
  return <div className="card overflow-hidden *:last:border-b-0">{children}</div>;
}

/** A labelled figure, inside a `dl`. */
export function Stat({ label, children }: { label: string; children: ReactNode }) {
  return (
    <div className="min-w-0">
      <dt className="text-xs text-muted">{label}</dt>
      <dd className="mt-0.5 flex items-center gap-1.5 font-medium tabular-nums">{children}</dd>
    </div>
  );
}
