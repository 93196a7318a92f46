import { Link } from "@tanstack/react-router";
import { HoverCard } from "radix-ui";

import type { Agent } from "@/api/schema";
import { RuntimeLabel } from "@/features/machines/runtime-label";
import type { AvatarSize } from "@/ui/avatar";

import { AgentAvatar } from "./agent-avatar";
import { useAvailability } from "./availability";
import { Presence } from "./presence";
import { useAgent } from "./queries";

/** An agent's avatar that leads to its page, and tells the main points on hover. */
export function AgentHoverCard({ id, size }: { id: string; size?: AvatarSize }) {
  const agent = useAgent(id);
  if (!agent) return <AgentAvatar id={id} size={size} />;
  return (
    <HoverCard.Root openDelay={300}>
      <HoverCard.Trigger asChild>
        <Link to="/agents/$id" params={{ id }} aria-label={agent.name} className="flex">
          <AgentAvatar id={id} size={size} />
        </Link>
      </HoverCard.Trigger>
      <HoverCard.Portal>
        <HoverCard.Content align="start" sideOffset={6} className="floating w-72 space-y-2 p-3">
          <Profile agent={agent} />
        </HoverCard.Content>
      </HoverCard.Portal>
    </HoverCard.Root>
  );
}

function Profile({ agent }: { agent: Agent }) {
  const { runtime } = useAvailability()(agent);
  return (
    <>
      <div className="flex items-center justify-between gap-2">
        <span className="truncate font-semibold">{agent.name}</span>
        <Presence agent={agent} />
      </div>
      {agent.description && <p className="text-soft">{agent.description}</p>}
      {runtime && <RuntimeLabel runtime={runtime} />}
    </>
  );
}
