import { useMutation, useQuery } from "@tanstack/react-query";
import { Plus, X } from "lucide-react";

import { reread } from "@/api/cache";
import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Agent, AttachedServer, McpConfig } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { useRights } from "@/features/agents/rights";
import { useIsAdmin } from "@/features/workspace/queries";
import { Button, IconButton } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { SavedCheckbox } from "@/ui/form";
import { RowGroup, Section } from "@/ui/page";
import { type Option, Picker } from "@/ui/picker";
import { Badge, Loaded, toastError } from "@/ui/states";

import { attachedQuery, libraryQuery, ownServersQuery, serverOf } from "./queries";
import { ServerForm } from "./server-form";
import { ServerMenu, ServerRow } from "./server-row";
import { t } from "./strings";

const OWN = "own";

/** Sends a call about the agent's servers, and is pending until the list shows its effect. */
function useChange<Input>(agent: Agent, send: (input: Input) => Promise<unknown>) {
  return useMutation({
    mutationFn: send,
    onSuccess: () => reread(attachedQuery(agent.id)),
    onError: toastError,
  });
}

export function AgentServers({ agent }: { agent: Agent }) {
  const { isOwner, canManage } = useRights(agent);
  const isAdmin = useIsAdmin();
  const attached = useQuery(attachedQuery(agent.id));
  const library = useQuery(libraryQuery).data ?? [];
  const own = useQuery({ ...ownServersQuery(agent.id), enabled: isOwner }).data;
  const attach = useChange(agent, (server_id: string) =>
    api.POST("/api/agents/{id}/mcp-servers", { ...byId(agent.id), body: { server_id } }),
  );

  /** Replaces the server named `old`, if any, with those in `added`. */
  async function saveOwn(old: string | undefined, added: Record<string, McpConfig>) {
    const kept = Object.entries(own ?? {}).filter(([name]) => name !== old);
    const taken = kept.find(([name]) => Object.hasOwn(added, name));
    if (taken) throw new Error(t.nameTaken(taken[0]));
    const mcp_config = { mcpServers: { ...Object.fromEntries(kept), ...added } };
    await write(api.PUT("/api/agents/{id}", { ...byId(agent.id), body: { mcp_config } }));
    await reread(ownServersQuery(agent.id));
  }
  const editOwn = (old?: string, stored?: McpConfig) =>
    openOverlay((close) => (
      <Dialog title={old ? t.edit(old) : t.add} onClose={close}>
        <ServerForm
          name={old}
          config={stored}
          submit={(name, config) => saveOwn(old, { [name]: config }).then(close)}
        />
      </Dialog>
    ));

  const options: Option[] = library
    .filter(({ id }) => !attached.data?.some((server) => server.id === id))
    .map(({ id, name, shared }) => {
      const disabled = !shared && !isAdmin;
      return {
        value: id,
        label: name,
        group: t.fromLibrary,
        disabled,
        note: disabled ? t.adminsOnly : undefined,
      };
    });
  if (own) options.push({ value: OWN, label: t.addOwn, group: t.own });
  const add = canManage && (
    <Picker
      label={t.title}
      options={options}
      onPick={(value) => (value === OWN ? editOwn() : attach.mutate(value))}
      trigger={
        <Button>
          <Plus />
          {t.add}
        </Button>
      }
    />
  );
  const note =
    agent.mcp_config_count > 0
      ? !isOwner && t.ownCount(agent.mcp_config_count)
      : attached.data?.length === 0 && t.agentHasNone;

  return (
    <Section title={t.title} hint={t.agentHint} action={add}>
      <Loaded query={attached}>
        {(servers) => (
          <RowGroup>
            {servers.map((server) => (
              <Attached key={server.id} {...{ agent, server, canManage }} />
            ))}
            {Object.entries(own ?? {}).map(([name, config]) => (
              <ServerRow key={name} name={name} transport={config.url ? "http" : "stdio"}>
                <Badge>{t.own}</Badge>
                <ServerMenu name={name} edit={() => editOwn(name, config)} remove={() => saveOwn(name, {})} />
              </ServerRow>
            ))}
            {note && <p className="px-4 py-3 text-muted">{note}</p>}
          </RowGroup>
        )}
      </Loaded>
    </Section>
  );
}

function Attached({
  agent,
  server,
  canManage,
}: {
  agent: Agent;
  server: AttachedServer;
  canManage: boolean;
}) {
  const link = serverOf(agent.id, server.id);
  const detach = useChange(agent, () => api.DELETE("/api/agents/{id}/mcp-servers/{server_id}", link));
  async function enable(enabled: boolean) {
    await api.PUT("/api/agents/{id}/mcp-servers/{server_id}/enabled", { ...link, body: { enabled } });
    await reread(attachedQuery(agent.id));
  }
  return (
    <ServerRow {...server}>
      <SavedCheckbox label={t.enabled} disabled={!canManage} checked={server.enabled} save={enable} />
      {canManage && <IconButton icon={X} label={t.remove} onClick={() => detach.mutate(undefined)} />}
    </ServerRow>
  );
}
