import type { ReactNode } from "react";

/** Its first column takes the room, and the others hold figures. */
export function Table({ label, head, children }: { label: string; head: ReactNode; children: ReactNode }) {
  return (
    <div className="card overflow-hidden">
      <table
        aria-label={label}
        className="w-full text-right whitespace-nowrap tabular-nums [&_tbody_tr]:border-t [&_td]:h-11 [&_tr>*]:px-2 md:[&_tr>*]:px-3.5 [&_tr>:first-child]:w-full [&_tr>:first-child]:max-w-0 [&_tr>:first-child]:text-left [&_tr>:first-child]:normal-nums"
      >
        <thead>
          <tr className="h-9 bg-sunken text-xs text-muted *:font-medium">{head}</tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
