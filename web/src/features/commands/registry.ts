import type { LucideIcon } from "lucide-react";
import { useLayoutEffect, useRef } from "react";
import { type KeyBindingMap, tinykeys } from "tinykeys";

/** Something a person can do now. One entry gives the shortcut, the palette's row and the `?` list's line. */
export interface Command {
  label: string;
  group: string;
  run: () => void;
  /** In tinykeys' notation. */
  keys?: string;
  /** A second binding, which is not listed. */
  alias?: string;
  /** What it would act on, for the palette to name in place of the group. */
  subject?: () => string;
  /** While this says no, the palette leaves the command out and its key does nothing. */
  available?: () => boolean;
  /** Only commands with an icon are offered in the palette. */
  icon?: LucideIcon;
}

type Scope = "page" | "app";

const sources: Record<Scope, Set<() => Command[]>> = { page: new Set(), app: new Set() };

export function currentCommands(): Command[] {
  return [...sources.page, ...sources.app].flatMap((source) => source());
}

/** Offers commands from the moment the component is on the page, and for as long as it stays. */
export function useCommands(commands: Command[], scope: Scope = "page") {
  const latest = useRef(commands);
  useLayoutEffect(() => {
    latest.current = commands;
  });
  const bindings = commands.flatMap(bindingsOf).join("\n");

  useLayoutEffect(() => {
    const source = () => latest.current;
    sources[scope].add(source);
    return () => void sources[scope].delete(source);
  }, [scope]);

  useLayoutEffect(() => {
    const handler = (keys: string) => (event: KeyboardEvent) => {
      const command = latest.current.find((candidate) => bindingsOf(candidate).includes(keys));
      if (isForSomethingElse(event, keys) || command?.available?.() === false) return;
      event.preventDefault();
      command?.run();
    };
    const plain: KeyBindingMap = {};
    const sequences: KeyBindingMap = {};
    for (const keys of bindings.split("\n")) {
      (keys.includes(" ") ? sequences : plain)[keys] = handler(keys);
      // Whether a symbol takes Shift depends on the keyboard's layout.
      if (/^\W$/.test(keys)) plain[`Shift+${keys}`] = handler(keys);
    }
    // Sequences such as `g a` listen first, so that they win over a page's plain `a`.
    const stops = [tinykeys(window, sequences, { capture: true }), tinykeys(window, plain)];
    return () => stops.forEach((stop) => stop());
  }, [bindings]);
}

const bindingsOf = ({ keys, alias }: Command) => [keys ?? [], alias ?? []].flat();

const TEXT_EDITING = new Set(["$mod+a", "$mod+z", "$mod+Backspace"]);

function isForSomethingElse(event: KeyboardEvent, keys: string): boolean {
  if (event.defaultPrevented || event.isComposing) return true;
  if (document.querySelector("[role=dialog], [role=menu], [data-opening]")) return true;
  const typing =
    event.target instanceof Element && event.target.closest("input, textarea, [contenteditable]");
  return Boolean(typing) && (!keys.startsWith("$mod") || TEXT_EDITING.has(keys));
}
