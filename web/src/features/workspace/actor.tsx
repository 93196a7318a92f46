import { useQuery } from "@tanstack/react-query";

import type { ActorType } from "@/api/schema";
import { AgentAvatar } from "@/features/agents/agent-avatar";
import { agentsQuery } from "@/features/agents/queries";
import { squadsQuery } from "@/features/squads/queries";
import { Avatar, type AvatarSize } from "@/ui/avatar";

import { formerMembersQuery, membersQuery } from "./queries";
import { t } from "./strings";

/** Who did something, or has it. */
export interface Actor {
  type: ActorType;
  id?: string | null;
}

/** The name is empty until its list has loaded. */
export function useActorNames(): (actor: Actor) => string {
  const members = useQuery(membersQuery).data;
  const former = useQuery(formerMembersQuery).data;
  const agents = useQuery(agentsQuery).data;
  const squads = useQuery(squadsQuery).data;
  return ({ type, id }) => {
    if (type === "system") return "Muster";
    if (type === "agent")
      return agents ? (agents.find((agent) => agent.id === id)?.name ?? t.unknownAgent) : "";
    if (type === "squad") return squads?.find((squad) => squad.id === id)?.name ?? "";
    const isIt = (person: { user_id: string }) => person.user_id === id;
    return (members?.find(isIt) ?? former?.find(isIt))?.name ?? (members && former ? t.formerMember : "");
  };
}

export function ActorName(actor: Actor) {
  return useActorNames()(actor);
}

const KINDS = { member: "person", squad: "squad", system: "workspace" } as const;

export function ActorAvatar({ size, ...actor }: Actor & { size?: AvatarSize }) {
  const name = useActorNames()(actor);
  if (actor.type === "agent") return <AgentAvatar id={actor.id ?? ""} size={size} />;
  return <Avatar name={name} kind={KINDS[actor.type]} size={size} />;
}
