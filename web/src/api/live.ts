import { create } from "zustand";

import { applyEvents, queryClient } from "./cache";
import { ApiError, api, body } from "./client";
import { hurryRereads } from "./rereads";
import type { EventPage, LiveFrame } from "./schema";
import { follow } from "./socket";

interface Live {
  connected: boolean;
  /** What each running agent is doing, by run id. */
  steps: Record<string, string>;
}

export const useLive = create<Live>(() => ({ connected: true, steps: {} }));

/** Every event up to this number is in the cache. */
let cursor = 0;

/** Await this before the first query: a reply read before the cursor was taken could miss an event. */
export async function goLive() {
  cursor = (await body(api.GET("/api/events"))).seq;
  follow<LiveFrame>({
    path: "/api/events/stream",
    resume: () => ({ after: String(cursor) }),
    onFrame,
    onDrop() {
      useLive.setState({ connected: false });
      // A socket does not say why it closed. A request notices a revoked session, and gets through
      // a proxy that refuses WebSockets.
      void catchUp();
    },
  });
}

function onFrame(frame: LiveFrame) {
  if (!useLive.getState().connected) {
    useLive.setState({ connected: true });
    void queryClient.invalidateQueries({ predicate: (query) => query.state.status === "error" });
  }
  if (frame.type === "events") receive(frame);
  // Drafts are stored and the view is in the URL, so nothing is lost.
  if (frame.type === "reload") location.reload();
  if (frame.type === "steps") {
    const latest = Object.fromEntries(frame.steps.map(({ task_id, step }) => [task_id, step]));
    useLive.setState(({ steps }) => ({ steps: { ...steps, ...latest } }));
  }
}

function receive(page: EventPage) {
  const events = page.events.filter((event) => event.seq > cursor);
  cursor = Math.max(cursor, page.seq);
  if (events.length > 0) applyEvents(events);
}

async function catchUp() {
  try {
    const page = await body(api.GET("/api/events", { params: { query: { after: cursor } } }));
    receive(page);
    if (page.has_more) await catchUp();
  } catch (error) {
    // This person is no longer in the workspace. After any other failure, the stream delivers the same
    // events once it is back.
    if (error instanceof ApiError && error.status === 404) location.assign("/");
  }
}

/**
 * Awaits a change, and then its events. Replies never go into the cache: a slow one could overwrite
 * a later event, whereas the log has one order.
 */
export async function write<T>(call: Promise<{ data?: T }>): Promise<T> {
  const reply = await body(call);
  await catchUp();
  hurryRereads();
  return reply;
}
