import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Bot, FolderGit2, Lock } from "lucide-react";
import { useRef, useState } from "react";

import { queryClient } from "@/api/cache";
import { api, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { SendChatMessage } from "@/api/schema";
import { AgentAvatar } from "@/features/agents/agent-avatar";
import { useAvailability } from "@/features/agents/availability";
import { agentsQuery, useAgents } from "@/features/agents/queries";
import { useAgentOptions } from "@/features/issues/assignee-menu";
import { useProjectOptions } from "@/features/issues/choices";
import { t as issues } from "@/features/issues/strings";
import { Button } from "@/ui/button";
import { Picker } from "@/ui/picker";
import { Empty, Loading } from "@/ui/states";

import { MessageBox } from "./message-box";
import { chatsQuery, historyQuery } from "./queries";
import { t } from "./strings";

interface NewChatProps {
  agent?: string;
  onStarted: (id: string) => void;
}

/** The chat is made with its first message. */
export function NewChat({ agent: asked, onStarted }: NewChatProps) {
  const [picked, setPicked] = useState(asked);
  const [project, setProject] = useState("");
  const loading = useQuery(agentsQuery).isPending;
  const runnable = useAgents().filter((agent) => agent.can_run);
  const usual = useQuery(chatsQuery).data?.[0]?.agent_id;
  const agent = runnable.find(({ id }) => id === (picked ?? usual)) ?? runnable[0];
  const [agents, projects] = [useAgentOptions(), useProjectOptions()];
  const availability = useAvailability();
  const once = useIdempotency();
  /** Sending again after a refusal must not leave an empty chat behind. */
  const made = useRef(new Map<string, string>());

  if (loading) return <Loading />;
  if (!agent) {
    return (
      <Empty icon={Bot} title={t.noAgent} hint={t.noAgentHint}>
        <Button asChild>
          <Link to="/agents">{issues.agents}</Link>
        </Button>
      </Empty>
    );
  }

  const start = async (message: SendChatMessage) => {
    const settings = { agent_id: agent.id, project_id: project || undefined };
    const key = JSON.stringify(settings);
    const id =
      made.current.get(key) ?? (await once(settings, (request) => write(api.POST("/api/chats", request)))).id;
    made.current.set(key, id);
    await once(message, (request) =>
      write(api.POST("/api/chats/{id}/messages", { ...byId(id), ...request })),
    );
    await queryClient.prefetchQuery(historyQuery(id));
    return () => onStarted(id);
  };
  const { delay } = availability(agent);
  return (
    <>
      <div className="flex min-h-0 flex-1 flex-col items-center justify-center gap-1 overflow-hidden px-8 text-center">
        <AgentAvatar id={agent.id} size="lg" />
        <h2 className="mt-2 max-w-full truncate text-base font-semibold">{t.with(agent.name)}</h2>
        <p className="line-clamp-3 max-w-sm text-soft">
          {delay ? issues.willWait(agent.name, delay) : agent.description}
        </p>
        <p className="mt-2 flex items-center gap-1.5 text-xs text-muted">
          <Lock className="size-3" />
          {t.private}
        </p>
      </div>
      <MessageBox name="new" agent={agent.name} send={start}>
        <Picker
          label={t.agent}
          options={agents}
          value={agent.id}
          onPick={setPicked}
          trigger={
            <Button variant="pill" className="min-w-0 shrink! pl-1!">
              <span className="sr-only">{t.agent}: </span>
              <AgentAvatar id={agent.id} />
              <span className="truncate">{agent.name}</span>
            </Button>
          }
        />
        <Picker
          label={issues.fields.project}
          options={projects}
          value={project}
          onPick={setProject}
          trigger={
            <Button variant="pill" className="min-w-0 shrink!">
              <FolderGit2 className="size-3.5 text-muted" />
              <span className="truncate">{projects.find(({ value }) => value === project)?.label}</span>
            </Button>
          }
        />
      </MessageBox>
    </>
  );
}
