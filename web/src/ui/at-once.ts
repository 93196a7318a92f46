import { useRef, useState } from "react";

import { toastError } from "./states";

/**
 * A saved value that changes at once, and goes back with a message if that is refused. `save` resolves once
 * `saved` holds the change. Changes are sent in the order they were made.
 */
export function useAtOnce<T>(saved: T, save: (value: T) => Promise<unknown>): [T, (value: T) => void] {
  const [pending, setPending] = useState<{ value: T }>();
  const last = useRef<Promise<unknown>>(Promise.resolve());
  function change(value: T) {
    const mine = { value };
    setPending(mine);
    last.current = last.current.then(() => save(value)).catch(toastError);
    // Queries tell their components in the next task. Until then the old value would show again.
    void last.current.then(() => setTimeout(() => setPending((now) => (now === mine ? undefined : now))));
  }
  return [pending ? pending.value : saved, change];
}
