import type { Query } from "@tanstack/react-query";

/** The wait before each reread of a query that keeps going stale. The last holds from then on. */
const WAITS_MS = [120, 120, 120, 500, 1000, 2000];
/** A query that stays true for this long starts again from the first wait. */
const QUIET_MS = 1000;

interface Due {
  timer: ReturnType<typeof setTimeout>;
  read: () => void;
}

const due = new Map<Query, Due>();
const streaks = new WeakMap<Query, { length: number; readAt: number }>();

/** However many events outdate a query, it is read once for all of them, and less often the longer they keep coming. */
export function rereadSoon(query: Query, invalidate: () => void) {
  if (due.has(query)) return;
  const last = streaks.get(query);
  const length = last && Date.now() - last.readAt < QUIET_MS ? last.length : 0;
  async function read() {
    // Cancelling a read in flight would starve a slow link while events keep coming.
    if (query.state.fetchStatus === "fetching") await query.promise?.catch(() => {});
    if (due.get(query)?.read !== read) return;
    due.delete(query);
    streaks.set(query, { length: length + 1, readAt: Date.now() });
    invalidate();
  }
  due.set(query, { read, timer: setTimeout(read, WAITS_MS[length] ?? WAITS_MS.at(-1)) });
}

/** A read that starts now holds every event so far. */
export function cancelReread(query: Query) {
  clearTimeout(due.get(query)?.timer);
  due.delete(query);
}

/** A person's own change must not wait because others are busy. */
export function hurryRereads() {
  for (const waiting of due.values()) {
    clearTimeout(waiting.timer);
    waiting.timer = setTimeout(waiting.read);
  }
}
