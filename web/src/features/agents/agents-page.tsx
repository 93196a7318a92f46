import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Bot, Plus } from "lucide-react";

import type { Agent } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { t as app } from "@/app/strings";
import { RuntimeLabel } from "@/features/machines/runtime-label";
import { ActorName } from "@/features/workspace/actor";
import { Button } from "@/ui/button";
import { FilteredRows } from "@/ui/filtered-rows";
import { Page } from "@/ui/page";
import { Empty, Loaded } from "@/ui/states";

import { AgentAvatar } from "./agent-avatar";
import { useAvailability } from "./availability";
import { NewAgent } from "./new-agent";
import { t } from "./page-strings";
import { Presence } from "./presence";
import { agentsQuery, byName } from "./queries";

const archivedLast = (a: Agent, b: Agent) =>
  Number(Boolean(a.archived_at)) - Number(Boolean(b.archived_at)) || byName(a, b);

export function AgentsPage() {
  const add = (
    <Button variant="primary" onClick={() => openOverlay((close) => <NewAgent onClose={close} />)}>
      <Plus />
      {t.newAgent}
    </Button>
  );
  return (
    <Page title={app.pages.agents} actions={add}>
      <Loaded query={useQuery(agentsQuery)}>
        {(agents) =>
          agents.length === 0 ? (
            <Empty icon={Bot} title={t.none} hint={t.noneHint}>
              {add}
            </Empty>
          ) : (
            <FilteredRows label={t.filter} items={agents.toSorted(archivedLast)}>
              {(agent) => <AgentRow key={agent.id} agent={agent} />}
            </FilteredRows>
          )
        }
      </Loaded>
    </Page>
  );
}

function AgentRow({ agent }: { agent: Agent }) {
  const { runtime } = useAvailability()(agent);
  return (
    <Link to="/agents/$id" params={{ id: agent.id }} className="list-row h-14">
      <AgentAvatar id={agent.id} size="md" />
      <span className="min-w-0 flex-1">
        <span className="block truncate font-medium">{agent.name}</span>
        <span className="block truncate text-xs text-muted">{agent.description}</span>
      </span>
      <span className="w-44 truncate text-xs text-muted max-xl:hidden">
        <span className="block truncate text-soft">
          <ActorName type="member" id={agent.owner_id} />
        </span>
        {
          t.accessLevels[
            agent.visibility === "private" && agent.permission_mode === "public_to"
              ? "chosen"
              : agent.visibility
          ]
        }
      </span>
      <span className="w-64 text-soft max-md:hidden">{runtime && <RuntimeLabel runtime={runtime} />}</span>
      <span className="flex justify-end md:w-40">
        <Presence agent={agent} />
      </span>
    </Link>
  );
}
