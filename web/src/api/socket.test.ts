import { afterEach, beforeEach, expect, test, vi } from "vitest";

import type { Workspace } from "./schema";
import { enterWorkspace } from "./session";
import { follow } from "./socket";

let sockets: FakeSocket[] = [];
let stop: () => void;

class FakeSocket extends EventTarget {
  constructor(readonly url: string) {
    super();
    sockets.push(this);
  }
  close() {}
  say(seq: number) {
    this.dispatchEvent(new MessageEvent("message", { data: String(seq) }));
  }
}

beforeEach(() => {
  vi.useFakeTimers();
  vi.stubGlobal("WebSocket", FakeSocket);
  vi.stubGlobal("window", new EventTarget());
  vi.stubGlobal("document", new EventTarget());
  vi.stubGlobal("location", { origin: "http://lan:8080" });
  vi.stubGlobal("localStorage", { getItem: () => "token" });
  enterWorkspace({ id: "w" } as Workspace);
  sockets = [];
  let cursor = 0;
  stop = follow<number>({
    path: "/stream",
    resume: () => ({ after: String(cursor) }),
    onFrame: (seq) => (cursor = seq),
  });
});

afterEach(() => stop());

test("a link that falls silent is replaced by one that resumes", () => {
  vi.advanceTimersByTime(30_000);
  sockets[0]!.say(7);
  vi.advanceTimersByTime(30_000);
  expect(sockets).toHaveLength(1);
  vi.advanceTimersByTime(10_000);
  expect(sockets[1]?.url).toBe("ws://lan:8080/stream?workspace_id=w&after=7");
});

test("waking from sleep reconnects without waiting for a timer", () => {
  vi.setSystemTime(Date.now() + 3_600_000);
  document.dispatchEvent(new Event("visibilitychange"));
  expect(sockets).toHaveLength(2);
});
