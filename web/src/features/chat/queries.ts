import { liveQuery, queryClient } from "@/api/cache";
import { api, body, byId, page } from "@/api/client";
import type { Chat, ChatMessage } from "@/api/schema";

export const chatsQuery = liveQuery({
  key: ["chats"],
  load: async () => (await body(api.GET("/api/chats"))).chats,
  staleAfter: (event) => event.subject_type === "chat",
});

export interface History {
  chat: Chat;
  messages: ChatMessage[];
  hasEarlier: boolean;
}

/** A chat and its last `pages` of messages, together so that a reply takes its turn's place without a gap. */
export function historyQuery(id: string, pages = 1) {
  return liveQuery<History>({
    key: ["chats", id, pages],
    async load() {
      const chat = await body(api.GET("/api/chats/{id}", byId(id)));
      const history: History = { chat, messages: [], hasEarlier: true };
      for (let read = 0; read < pages && history.hasEarlier; read++) {
        const query = { before_seq: history.messages[0]?.seq };
        const call = api.GET("/api/chats/{id}/messages", { params: { path: { id }, query } });
        const { items, truncated } = await page(call, "X-Messages-Truncated");
        history.messages.unshift(...items);
        history.hasEarlier = truncated;
      }
      return history;
    },
    staleAfter: ({ subject_id, task }) => subject_id === id || task?.chat_session_id === id,
  });
}

export const rereadChat = (id: string) => queryClient.invalidateQueries({ queryKey: ["chats", id] });
