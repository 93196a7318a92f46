import { type ReactNode, Suspense } from "react";
import { create } from "zustand";

import { closeDrawer } from "@/ui/page";

type Render = (close: () => void) => ReactNode;

const useOverlay = create<{ serial: number; render?: Render }>(() => ({ serial: 0 }));

/** Shows a dialog that belongs to no one place on the page, in place of any other such dialog. */
export function openOverlay(render: Render) {
  closeDrawer();
  useOverlay.setState(({ serial }) => ({ serial: serial + 1, render }));
}

export function closeOverlay() {
  useOverlay.setState({ render: undefined });
}

export function Overlay() {
  const { serial, render } = useOverlay();
  // While a dialog's code is on its way, keys that are meant for it must not act as shortcuts.
  return (
    <Suspense key={serial} fallback={<div data-opening className="fixed inset-0 z-40 cursor-progress" />}>
      {render?.(closeOverlay)}
    </Suspense>
  );
}
