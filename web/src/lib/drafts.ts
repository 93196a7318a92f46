import { useState } from "react";

import { currentWorkspace } from "@/api/session";

const PREFIX = "muster.draft.";

type Change<T> = T | undefined | ((stored: T | undefined) => T | undefined);

function read<T>(key: string): T | undefined {
  return JSON.parse(localStorage.getItem(key) ?? "null") ?? undefined;
}

/** State that survives a reload, until it is set to `undefined`. Remount the component to change `name`. */
export function useDraft<T extends object | string | boolean>(
  name: string,
): [T | undefined, (change: Change<T>) => void] {
  const key = `${PREFIX}${currentWorkspace().id}.${name}`;
  const [draft, setDraft] = useState(() => read<T>(key));
  function save(change: Change<T>) {
    const next = typeof change === "function" ? change(read(key)) : change;
    setDraft(next);
    if (next === undefined) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(next));
  }
  return [draft, save];
}

export function discardDrafts() {
  for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
}
