import { Suspense } from "react";
import { create } from "zustand";

import { onDemand } from "@/lib/on-demand";
import { closeDrawer } from "@/ui/page";

const ChatPanel = onDemand(() => import("./panel"), "ChatPanel");

/** A chat, or else a new one, perhaps with a certain agent. */
export interface ChatPlace {
  id?: string;
  agent?: string;
}

/** Closing keeps the place, so that the panel comes back as it was. */
const usePanel = create<{ open: boolean; place: ChatPlace }>(() => ({ open: false, place: {} }));

export function openChat(place = usePanel.getState().place) {
  closeDrawer();
  usePanel.setState({ open: true, place });
}

export const closeChat = () => usePanel.setState({ open: false });

export const toggleChat = () => (usePanel.getState().open ? closeChat() : openChat());

export function ChatOverlay() {
  const { open, place } = usePanel();
  // While its code is on its way, keys that are meant for it must not act as shortcuts.
  return <Suspense fallback={<div data-opening hidden />}>{open && <ChatPanel place={place} />}</Suspense>;
}
