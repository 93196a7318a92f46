import { useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { useState } from "react";

import { api, body, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Agent, AgentEnv } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Form } from "@/ui/form";
import { Section } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { t } from "./page-strings";
import { type Row, SecretRows, toRecord } from "./secret-rows";

export function Variables({ agent, canManage }: { agent: Agent; canManage: boolean }) {
  const edit = () => openOverlay((close) => <VariablesDialog agent={agent} onClose={close} />);
  return (
    <Section
      title={t.variables}
      hint={t.variablesHint}
      action={canManage && <Button onClick={edit}>{t.editVariables}</Button>}
    >
      <p className="card flex items-center gap-2 px-4 py-3 text-soft">
        <KeyRound className="text-muted" />
        {t.variableCount(agent.custom_env_key_count)}
      </p>
    </Section>
  );
}

function VariablesDialog({ agent, onClose }: { agent: Agent; onClose: () => void }) {
  // Read only when asked for, and forgotten on closing.
  const query = useQuery({
    queryKey: ["agent-env", agent.id],
    queryFn: () => body(api.GET("/api/agents/{id}/env", byId(agent.id))),
    gcTime: 0,
  });
  return (
    <Dialog title={t.editVariables} onClose={onClose}>
      <Loaded query={query}>{(env) => <VariablesForm env={env} onSaved={onClose} />}</Loaded>
    </Dialog>
  );
}

function VariablesForm({ env, onSaved }: { env: AgentEnv; onSaved: () => void }) {
  const stored = Object.entries(env.custom_env);
  const [rows, setRows] = useState<Row[]>(stored.length > 0 ? stored : [["", ""]]);
  async function save() {
    await write(
      api.PUT("/api/agents/{id}/env", { ...byId(env.agent_id), body: { custom_env: toRecord(rows) } }),
    );
    onSaved();
  }
  return (
    <Form action={ui.save} submit={save}>
      <SecretRows label={t.variables} rows={rows} onChange={setRows} />
      <p className="text-xs text-muted">{t.readOnRecord}</p>
    </Form>
  );
}
