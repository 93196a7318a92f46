import { Suspense, lazy, useEffect } from "react";

import { useTitleCount } from "@/ui/page";

import { useBrowserNotifications, useUnreadCount } from "./count";

const Notifier = lazy(() => import("./notifier"));

/** Tells of the inbox from every page: a count in the tab's title, and the browser's notifications. */
export function InboxSignals() {
  const count = useUnreadCount();
  useEffect(() => useTitleCount.setState({ count }), [count]);
  const wanted = useBrowserNotifications((choice) => choice.wanted);
  return <Suspense>{wanted && <Notifier />}</Suspense>;
}
