import { useEffect, useState } from "react";

import type { Message, TranscriptFrame } from "@/api/schema";
import { follow } from "@/api/socket";

/** A long transcript comes as hundreds of frames, which are shown together. */
const GATHER_MS = 40;

/** A run's messages from the first to the live end; absent until the server has answered. */
export function useMessages(run: string): Message[] | undefined {
  const [messages, setMessages] = useState<Message[]>();
  useEffect(() => {
    const held: Message[] = [];
    const since = () => held.at(-1)?.seq ?? 0;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const stop = follow<TranscriptFrame>({
      path: `/api/tasks/${run}/stream`,
      resume: () => ({ since: String(since()) }),
      onFrame(frame) {
        if (frame.type !== "messages") return;
        held.push(...frame.messages.filter(({ seq }) => seq > since()));
        timer ??= setTimeout(() => {
          timer = undefined;
          setMessages([...held]);
        }, GATHER_MS);
      },
    });
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [run]);
  return messages;
}
