/** A row of links or buttons of which one is current. */
export const SEGMENTS = "flex h-7 shrink-0 rounded-lg bg-hover p-0.5";

export const SEGMENT = `flex items-center gap-1.5 rounded-md px-2 text-xs font-medium text-muted hover:text-ink
  aria-pressed:bg-raised aria-pressed:text-ink aria-pressed:shadow-card
  aria-[current=page]:bg-raised aria-[current=page]:text-ink aria-[current=page]:shadow-card`;
