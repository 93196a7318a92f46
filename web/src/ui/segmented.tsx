import clsx from "clsx";

import type { Option } from "./picker";
import { SEGMENT, SEGMENTS } from "./segments";

interface SegmentsProps<V extends string> {
  label: string;
  options: Option<V>[];
  value: V;
  onPick: (value: V) => void;
  className?: string;
}

/** A few choices that are all in sight. */
export function Segments<V extends string>({ label, options, value, onPick, className }: SegmentsProps<V>) {
  return (
    <div role="group" aria-label={label} className={clsx(SEGMENTS, className)}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onPick(option.value)}
          className={clsx(SEGMENT, "whitespace-nowrap")}
        >
          {option.icon}
          {option.label}
        </button>
      ))}
    </div>
  );
}
