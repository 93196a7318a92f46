import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

interface DisclosureProps {
  summary: ReactNode;
  startOpen?: boolean;
  children: ReactNode;
}

export function Disclosure({ summary, startOpen = false, children }: DisclosureProps) {
  const [open, setOpen] = useState(startOpen);
  return (
    <div>
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="group flex min-h-6 w-full items-center gap-1.5 text-left text-soft hover:text-ink"
      >
        <ChevronRight className="size-3.5 text-muted transition-transform group-aria-expanded:rotate-90" />
        {summary}
      </button>
      {open && <div className="mt-1 mb-1.5 space-y-2 pl-5">{children}</div>}
    </div>
  );
}
