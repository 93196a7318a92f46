import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams } from "@tanstack/react-router";
import { SquarePen } from "lucide-react";

import { AgentAvatar } from "@/features/agents/agent-avatar";
import { Button } from "@/ui/button";
import { Page } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { Ago } from "@/ui/time";

import { ChatActions } from "./actions";
import { Conversation } from "./conversation";
import { NewChat } from "./new-chat";
import { chatsQuery } from "./queries";
import { t } from "./strings";

export function ChatsPage() {
  const { id } = useParams({ from: "/chats/{-$id}" });
  const navigate = useNavigate();
  const query = useQuery(chatsQuery);
  const chat = query.data?.find((candidate) => candidate.id === id);
  const open = (id?: string) => void navigate({ to: "/chats/{-$id}", params: { id } });
  const actions = id && (
    <>
      {chat && <ChatActions chat={chat} onDeleted={() => open()} />}
      <Button onClick={() => open()}>
        <SquarePen className="size-3.5" />
        {t.newChat}
      </Button>
    </>
  );
  return (
    <Page title={chat?.title || t.chats} actions={actions}>
      <div className="flex min-h-0 flex-1">
        <nav
          aria-label={t.chats}
          className="relative w-72 shrink-0 space-y-px overflow-y-auto border-r p-1.5 max-lg:hidden"
        >
          <Loaded query={query}>
            {(chats) =>
              chats.length === 0 ? (
                <p className="p-3 text-muted">{t.none}</p>
              ) : (
                chats.map(({ id, title, agent_id, agent_name, updated_at }) => (
                  <Link
                    key={id}
                    to="/chats/{-$id}"
                    params={{ id }}
                    className="flex items-center gap-2.5 rounded-lg px-2.5 py-2 hover:bg-hover data-[status=active]:bg-pressed"
                  >
                    <AgentAvatar id={agent_id} size="md" />
                    <span className="min-w-0 flex-1">
                      <span className="block truncate font-medium">{title || t.newChat}</span>
                      <span className="flex justify-between gap-2 text-xs text-muted">
                        <span className="truncate">{agent_name}</span>
                        <Ago instant={updated_at} />
                      </span>
                    </span>
                  </Link>
                ))
              )
            }
          </Loaded>
        </nav>
        <div className="flex min-w-0 flex-1 flex-col">
          {id ? <Conversation id={id} /> : <NewChat onStarted={open} />}
        </div>
      </div>
    </Page>
  );
}
