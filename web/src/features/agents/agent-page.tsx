import { useMutation, useQuery } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import { toast } from "sonner";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Agent, AgentSettings } from "@/api/schema";
import { t as app } from "@/app/strings";
import { openNewIssue } from "@/features/issues/new-issue";
import { RuntimeLabel } from "@/features/machines/runtime-label";
import { Button } from "@/ui/button";
import { ConfirmButton } from "@/ui/dialog";
import { Column, Page, Section } from "@/ui/page";
import { Callout, Loaded, NotFound, toastError } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { AgentAvatar } from "./agent-avatar";
import { AgentForm } from "./agent-form";
import { AgentRuns } from "./agent-runs";
import { useAvailability } from "./availability";
import { Presence } from "./presence";
import { agentsQuery, useAgent } from "./queries";
import { t } from "./strings";

export function AgentPage() {
  const agent = useAgent(useParams({ from: "/agents/$id" }).id);
  return (
    <Page
      title={agent?.name ?? app.pages.agents}
      parent={{ label: app.pages.agents, link: { to: "/agents" } }}
      actions={agent && <Actions agent={agent} />}
    >
      <Loaded query={useQuery(agentsQuery)}>
        {() => (agent ? <Details agent={agent} /> : <NotFound />)}
      </Loaded>
    </Page>
  );
}

function Actions({ agent }: { agent: Agent }) {
  const restore = useMutation({
    mutationFn: () => write(api.POST("/api/agents/{id}/restore", byId(agent.id))),
    onError: toastError,
  });
  if (agent.archived_at) return <Button onClick={() => restore.mutate()}>{t.restore}</Button>;
  return (
    <>
      <ConfirmButton
        action={t.archive}
        question={t.archiveQuestion(agent.name)}
        consequence={t.archiveConsequence}
        run={() => write(api.POST("/api/agents/{id}/archive", byId(agent.id)))}
      />
      <Button
        variant="primary"
        disabled={!agent.can_run}
        onClick={() => openNewIssue({ assignee_type: "agent", assignee_id: agent.id })}
      >
        {t.assignIssue}
      </Button>
    </>
  );
}

function Details({ agent }: { agent: Agent }) {
  const { runtime, refusal, delay } = useAvailability()(agent);
  const obstacle = refusal ?? delay;
  async function save(changes: AgentSettings) {
    await write(api.PUT("/api/agents/{id}", { ...byId(agent.id), body: changes }));
    toast.success(ui.saved);
  }
  return (
    <Column>
      <div className="space-y-3">
        <div className="flex items-center gap-3.5">
          <AgentAvatar id={agent.id} size="lg" />
          <div className="min-w-0 text-soft">
            <div className="flex items-center gap-2">
              <h2 className="truncate text-lg font-semibold text-ink">{agent.name}</h2>
              <Presence agent={agent} />
            </div>
            {runtime && <RuntimeLabel runtime={runtime} />}
          </div>
        </div>
        {obstacle && <Callout tone="neutral" title={obstacle} />}
      </div>
      <AgentRuns agent={agent.id} />
      <Section title={t.settings}>
        <AgentForm agent={agent} action={ui.save} submit={save} />
      </Section>
    </Column>
  );
}
