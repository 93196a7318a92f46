import { useEffect, useState, useSyncExternalStore } from "react";

const SETTLE_MS = 200;

/** The time, renewed every `interval` milliseconds. */
export function useNow(interval: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), interval);
    return () => clearInterval(timer);
  }, [interval]);
  return now;
}

/** `value`, once it has stayed the same for a moment. For asking the server about what is being typed. */
export function useSettled<T extends string>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

export function useIsInSight(element: Element | null): boolean {
  const [inSight, setInSight] = useState(false);
  useEffect(() => {
    if (!element) return;
    const observer = new IntersectionObserver((entries) => setInSight(entries.at(-1)!.isIntersecting));
    observer.observe(element);
    return () => observer.disconnect();
  }, [element]);
  return inSight;
}

function mediaHook(query: string) {
  const media = matchMedia(query);
  function watch(notify: () => void) {
    media.addEventListener("change", notify);
    return () => media.removeEventListener("change", notify);
  }
  return function useMedia() {
    return useSyncExternalStore(watch, () => media.matches);
  };
}

/** Below Tailwind's `md`. */
export const useIsPhone = mediaHook("(width < 48rem)");
/** Below Tailwind's `lg`. */
export const useIsNarrow = mediaHook("(width < 64rem)");
