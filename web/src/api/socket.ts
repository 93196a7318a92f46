import { currentWorkspace, sessionToken } from "./session";

/** The server pings every 15 seconds, so this much silence means that the link is dead. */
const SILENCE_MS = 35_000;
const LONGEST_PAUSE_MS = 5_000;

interface Subscription<Frame> {
  path: string;
  /** Asked again for each connection, so that it resumes where the last one stopped. */
  resume: () => Record<string, string>;
  onFrame: (frame: Frame) => void;
  onDrop?: () => void;
}

/** Keeps a WebSocket open until the returned function is called. */
export function follow<Frame>({ path, resume, onFrame, onDrop }: Subscription<Frame>): () => void {
  let socket: WebSocket | undefined;
  let listening = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let failures = 0;
  let heardAt = 0;

  function hangUp() {
    clearTimeout(timer);
    listening.abort();
    socket?.close();
    socket = undefined;
  }

  function drop() {
    hangUp();
    timer = setTimeout(connect, Math.min(LONGEST_PAUSE_MS, 250 * 2 ** failures++));
    onDrop?.();
  }

  function expectFrame() {
    heardAt = Date.now();
    clearTimeout(timer);
    timer = setTimeout(drop, SILENCE_MS);
  }

  function receive(message: MessageEvent<string>) {
    failures = 0;
    expectFrame();
    onFrame(JSON.parse(message.data));
  }

  function connect() {
    hangUp();
    const query = new URLSearchParams({ workspace_id: currentWorkspace().id, ...resume() });
    const url = `${location.origin.replace(/^http/, "ws")}${path}?${query}`;
    socket = new WebSocket(url, ["muster", `bearer.${sessionToken.get()}`]);
    listening = new AbortController();
    socket.addEventListener("message", receive, { signal: listening.signal });
    socket.addEventListener("close", drop, { signal: listening.signal });
    expectFrame();
  }

  // Timers stand still while a computer sleeps; the clock does not.
  function wake() {
    if (!socket || Date.now() - heardAt > SILENCE_MS) connect();
  }

  const following = new AbortController();
  window.addEventListener("online", connect, { signal: following.signal });
  window.addEventListener("focus", wake, { signal: following.signal });
  document.addEventListener("visibilitychange", wake, { signal: following.signal });
  connect();
  return () => {
    following.abort();
    hangUp();
  };
}
