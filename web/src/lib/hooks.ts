import { useEffect, useState, useSyncExternalStore } from "react";

/** The time, renewed every `interval` milliseconds. */
export function useNow(interval: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), interval);
    return () => clearInterval(timer);
  }, [interval]);
  return now;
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
