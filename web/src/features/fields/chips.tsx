import type { ReactNode } from "react";

import type { Label } from "@/api/schema";

import { useLabels } from "./queries";

/** A colour that a person chose is only ever a dot, so that text stays legible whatever it is. */
export function Swatch({ color }: { color?: string | null }) {
  return (
    <span
      aria-hidden
      className="size-2 shrink-0 rounded-full bg-muted"
      style={{ background: color ?? undefined }}
    />
  );
}

/** A swatch that takes the room of an icon. */
export function SwatchIcon({ color }: { color?: string | null }) {
  return (
    <span className="grid size-4 shrink-0 place-items-center *:size-2.5">
      <Swatch color={color} />
    </span>
  );
}

export function Chip({ icon, title, children }: { icon?: ReactNode; title?: string; children: ReactNode }) {
  return (
    <span
      title={title}
      className="inline-flex h-5 max-w-40 min-w-0 items-center gap-1.5 rounded-full border px-2 text-xs font-normal text-soft in-data-pill:border-0 in-data-pill:px-0.5"
    >
      {icon}
      <span className="truncate">{children}</span>
    </span>
  );
}

/** An issue's labels as they are now: one that is renamed or deleted sends no event about its issues. */
export function useCurrentLabels(held: Label[]): Label[] {
  return useLabels().filter(({ id }) => held.some((label) => label.id === id));
}

export function LabelChips({ labels, most = Infinity }: { labels: Label[]; most?: number }) {
  const current = useCurrentLabels(labels);
  const rest = current.slice(most).map((label) => label.name);
  return (
    <>
      {current.slice(0, most).map(({ id, name, color }) => (
        <Chip key={id} icon={<Swatch color={color} />}>
          {name}
        </Chip>
      ))}
      {rest.length > 0 && (
        <span title={rest.join(", ")} className="shrink-0 text-xs text-muted">
          +{rest.length}
        </span>
      )}
    </>
  );
}
