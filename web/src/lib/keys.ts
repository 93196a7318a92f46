import type { KeyboardEvent } from "react";

/** Enter, unless it confirms an input method's candidate, which Safari reports only as key code 229. */
export function isEnter(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.nativeEvent.isComposing && event.keyCode !== 229;
}

/** Cmd-Enter or Ctrl-Enter. */
export function isSubmit(event: KeyboardEvent): boolean {
  return isEnter(event) && (event.metaKey || event.ctrlKey);
}
