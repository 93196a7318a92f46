import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { ChevronDown, Maximize2, SquarePen, X } from "lucide-react";
import { useEffect, useState } from "react";

import { AgentAvatar } from "@/features/agents/agent-avatar";
import { useIsPhone } from "@/lib/hooks";
import { Button, IconButton } from "@/ui/button";
import { Picker } from "@/ui/picker";
import { t as ui } from "@/ui/strings";
import { Ago } from "@/ui/time";

import { ChatActions } from "./actions";
import { Conversation } from "./conversation";
import { NewChat } from "./new-chat";
import { type ChatPlace, closeChat, openChat } from "./open";
import { chatsQuery } from "./queries";
import { t } from "./strings";

/** It is no dialog: the page under it, and that page's keys, go on working. */
export function ChatPanel({ place: { id, agent } }: { place: ChatPlace }) {
  const navigate = useNavigate();
  const chats = useQuery(chatsQuery).data ?? [];
  const chat = chats.find((candidate) => candidate.id === id);
  const isPhone = useIsPhone();
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  useEffect(() => () => void (document.activeElement === document.body && opener?.focus()), [opener]);

  function expand() {
    closeChat();
    void navigate({ to: "/chats/{-$id}", params: { id } });
  }
  return (
    <section
      data-chat-panel
      aria-label={t.chat}
      className="floating fixed z-30! flex flex-col max-md:inset-0 max-md:rounded-none! md:right-5 md:bottom-5 md:h-[min(42rem,100dvh-5.5rem)] md:w-108"
    >
      <div
        role="presentation"
        className="contents"
        // Its menus are elsewhere in the document, and take their own Escape.
        onKeyDown={({ key, nativeEvent, defaultPrevented }) =>
          key === "Escape" && !nativeEvent.isComposing && !defaultPrevented && closeChat()
        }
        // On a phone it would hide the page that a link leads to.
        onClick={({ target }) => isPhone && (target as Element).closest("a:not([target])") && closeChat()}
      >
        <div className="flex h-11 shrink-0 items-center gap-0.5 border-b px-1.5">
          <Picker
            label={t.chats}
            value={id}
            empty={chats.length === 0 ? t.none : undefined}
            options={chats.map(({ id, title, agent_id, updated_at }) => ({
              value: id,
              label: title || t.newChat,
              icon: <AgentAvatar id={agent_id} />,
              trailing: <Ago instant={updated_at} />,
            }))}
            onPick={(id) => openChat({ id })}
            trigger={
              <Button variant="ghost" className="mr-auto min-w-0 shrink! font-medium text-ink!">
                <span className="sr-only">{t.chats}: </span>
                {chat && <AgentAvatar id={chat.agent_id} />}
                <span className="truncate">{chat?.title || t.newChat}</span>
                <ChevronDown className="size-3.5 text-muted" />
              </Button>
            }
          />
          {id && <IconButton icon={SquarePen} label={t.newChat} onClick={() => openChat({})} />}
          {chat && <ChatActions chat={chat} onDeleted={() => openChat({})} />}
          <IconButton icon={Maximize2} label={t.expand} className="max-md:hidden" onClick={expand} />
          <IconButton icon={X} label={ui.close} onClick={closeChat} />
        </div>
        {id ? (
          <Conversation key={id} id={id} />
        ) : (
          <NewChat key={agent} agent={agent} onStarted={(id) => openChat({ id })} />
        )}
      </div>
    </section>
  );
}
