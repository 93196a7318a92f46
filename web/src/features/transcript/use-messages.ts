import { useEffect, useState } from "react";

import type { Message, TranscriptFrame } from "@/api/schema";
import { follow } from "@/api/socket";

/** A run's messages from the first to the live end; absent until the server has answered. */
export function useMessages(run: string): Message[] | undefined {
  const [messages, setMessages] = useState<Message[]>();
  useEffect(() => {
    let held: Message[] = [];
    const since = () => held.at(-1)?.seq ?? 0;
    return follow<TranscriptFrame>({
      path: `/api/tasks/${run}/stream`,
      resume: () => ({ since: String(since()) }),
      onFrame(frame) {
        if (frame.type !== "messages") return;
        held = held.concat(frame.messages.filter(({ seq }) => seq > since()));
        setMessages(held);
      },
    });
  }, [run]);
  return messages;
}
