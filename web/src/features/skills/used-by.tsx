import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Plus } from "lucide-react";

import type { Skill } from "@/api/schema";
import { useMe } from "@/features/account/queries";
import { AgentAvatar } from "@/features/agents/agent-avatar";
import { agentsQuery } from "@/features/agents/queries";
import { useMembers } from "@/features/workspace/queries";
import { Button } from "@/ui/button";
import { Picker } from "@/ui/picker";

import { attach } from "./agent-skills";
import { t } from "./strings";

export function UsedBy({ skill: { id, used_by } }: { skill: Skill }) {
  const me = useMe();
  const isAdmin = useMembers().some(({ user_id, role }) => user_id === me.id && role !== "member");
  const others = (useQuery(agentsQuery).data ?? []).filter(
    (agent) =>
      (isAdmin || agent.owner_id === me.id) &&
      !agent.archived_at &&
      !used_by.some((user) => user.id === agent.id),
  );
  return (
    <section aria-label={t.usedBy} className="flex flex-wrap items-center gap-2">
      <span className="mr-1 text-xs text-muted">{used_by.length > 0 ? t.usedBy : t.unused}</span>
      {used_by.map((agent) => (
        <Button key={agent.id} variant="pill" asChild>
          <Link to="/agents/$id" params={{ id: agent.id }}>
            <AgentAvatar id={agent.id} />
            <span className="truncate">{agent.name}</span>
          </Link>
        </Button>
      ))}
      {others.length > 0 && (
        <Picker
          label={t.giveToAgent}
          options={others.map((agent) => ({
            value: agent.id,
            label: agent.name,
            icon: <AgentAvatar id={agent.id} />,
          }))}
          onPick={(agent) => attach(agent, id)}
          trigger={
            <Button variant="pill">
              <Plus className="size-3.5" />
              {t.giveToAgent}
            </Button>
          }
        />
      )}
    </section>
  );
}
