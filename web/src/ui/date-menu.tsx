import { dayFromToday } from "@/lib/days";
import { formatDate } from "@/lib/format";

import { t } from "./strings";
import { ValueForm } from "./value-form";

const SOON = [
  ["today", 0],
  ["tomorrow", 1],
  ["inAWeek", 7],
] as const;

interface DateMenuProps {
  label: string;
  value?: string | null;
  onPick: (day: string | null) => void;
}

export function DateMenu({ label, value, onPick }: DateMenuProps) {
  return (
    <>
      <ValueForm label={label} type="date" value={value} onSave={(day) => onPick(day || null)} />
      <div className="border-t p-1">
        {SOON.map(([name, days]) => (
          <button
            key={name}
            type="button"
            className="menu-item w-full justify-between hover:bg-pressed focus-visible:bg-pressed"
            onClick={() => onPick(dayFromToday(days))}
          >
            {t.days[name]}
            <span className="text-xs text-muted">{formatDate(dayFromToday(days))}</span>
          </button>
        ))}
      </div>
    </>
  );
}
