import { useIsFetching } from "@tanstack/react-query";
import { Outlet, useRouter } from "@tanstack/react-router";
import { Keyboard, Layers, LoaderCircle, MessageCircle, SquarePen, Undo2 } from "lucide-react";
import { Dialog } from "radix-ui";
import { useEffect } from "react";

import { useLive } from "@/api/live";
import { ChatOverlay, toggleChat } from "@/features/chat/open";
import { openPalette, openShortcuts } from "@/features/commands/open";
import { useCommands } from "@/features/commands/registry";
import { t as commands } from "@/features/commands/strings";
import { undoDeletion } from "@/features/issues/edits";
import { InboxSignals } from "@/features/inbox/signals";
import { openNewIssue } from "@/features/issues/new-issue";
import { t as issues } from "@/features/issues/strings";
import { useViews } from "@/features/views/queries";
import { useRememberedDisplay } from "@/features/views/remembered";
import { useIsPhone } from "@/lib/hooks";
import { preloadOnDemand } from "@/lib/on-demand";
import { closeDrawer, useDrawer } from "@/ui/page";

import { DESTINATIONS } from "./navigation";
import { Overlay, closeOverlay } from "./overlay";
import { Sidebar } from "./sidebar";
import { t } from "./strings";

export function Frame() {
  const router = useRouter();
  const isPhone = useIsPhone();
  const connected = useLive((live) => live.connected);

  useEffect(
    () =>
      router.subscribe("onBeforeNavigate", ({ pathChanged }) => {
        closeDrawer();
        if (pathChanged) closeOverlay();
      }),
    [router],
  );

  const displayOf = useRememberedDisplay();
  const views = useViews();
  const group = commands.general;
  useCommands(
    [
      { group, label: issues.newIssue, keys: "c", icon: SquarePen, run: () => openNewIssue() },
      { group, label: commands.palette, keys: "$mod+k", run: openPalette },
      { group, label: t.chat, keys: "$mod+j", icon: MessageCircle, run: toggleChat },
      { group, label: issues.undoDeletion, keys: "$mod+z", icon: Undo2, ...undoDeletion },
      { group, label: commands.shortcuts, keys: "?", icon: Keyboard, run: openShortcuts },
      ...DESTINATIONS.map(({ name, to, icon, keys }) => ({
        group: t.navigation,
        label: t.goTo(t.pages[name]),
        icon,
        keys,
        run: () => void router.navigate({ to, search: displayOf(to) }),
      })),
      ...views.map(({ id, name }) => ({
        group: t.views,
        label: name,
        icon: Layers,
        run: () => void router.navigate({ to: "/views/$id", params: { id } }),
      })),
    ],
    "app",
  );

  return (
    <div className="flex h-dvh">
      <a href="#content" className="floating fixed -top-20 left-2 px-3 py-2 focus:top-2">
        {t.skip}
      </a>
      {isPhone ? <Drawer /> : <Sidebar />}
      <main
        id="content"
        className="flex min-w-0 flex-1 flex-col overflow-hidden bg-surface md:my-2 md:mr-2 md:rounded-xl md:border md:shadow-card"
      >
        <Outlet />
      </main>
      {!connected && (
        <div
          role="status"
          className="floating fixed bottom-5 left-1/2 flex -translate-x-1/2 items-center gap-2 px-3 py-1.5"
        >
          <LoaderCircle className="animate-spin text-warning" />
          {t.reconnecting}
        </div>
      )}
      <InboxSignals />
      <ChatOverlay />
      <Overlay />
      <Preload />
    </div>
  );
}

function Preload() {
  const router = useRouter();
  const settled = useIsFetching() === 0;
  useEffect(() => {
    function preload() {
      void router.loadRouteChunk(router.routesById["/issues/$key"]);
      preloadOnDemand();
    }
    // Once the first page is up, fetch what a click or a key leads to, so that neither waits for it.
    const timer = settled ? setTimeout(preload, 100) : undefined;
    return () => clearTimeout(timer);
  }, [settled, router]);
  return null;
}

function Drawer() {
  const open = useDrawer((drawer) => drawer.open);
  return (
    <Dialog.Root open={open} onOpenChange={closeDrawer}>
      <Dialog.Overlay className="fixed inset-0 z-30 bg-scrim" />
      <Dialog.Content
        aria-describedby={undefined}
        className="fixed inset-y-0 left-0 z-30 bg-canvas shadow-float"
      >
        <Dialog.Title className="sr-only">{t.navigation}</Dialog.Title>
        <Sidebar />
      </Dialog.Content>
    </Dialog.Root>
  );
}
