import { ChartColumn, Pencil, Trash2, UserRoundCheck, UserRoundX } from "lucide-react";
import { useState } from "react";

import { reread } from "@/api/cache";
import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Agent, Runtime, UpdateRuntime } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { useAgents } from "@/features/agents/queries";
import { useRights } from "@/features/agents/rights";
import { Confirm, Dialog } from "@/ui/dialog";
import { Field, Form, Input, SavedCheckbox } from "@/ui/form";
import { Menu, MenuItem } from "@/ui/menu";
import { Badge, toastError } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { t } from "./page-strings";
import { runtimesQuery } from "./queries";
import { RuntimeLabel, runtimeName } from "./runtime-label";
import { RuntimeNotice } from "./runtime-notice";
import { RuntimeUsage } from "./runtime-usage";

async function update({ id }: Runtime, changes: UpdateRuntime) {
  await api.PATCH("/api/runtimes/{id}", { ...byId(id), body: changes });
  await reread(runtimesQuery);
}

export function RuntimeRow({ runtime, missing }: { runtime: Runtime; missing: boolean }) {
  const { isOwner, canManage } = useRights(runtime);
  const agents = useAgents();
  const users = agents.filter(({ runtime_id }) => runtime_id === runtime.id);
  const others = agents.filter(({ other_runtime_ids: ids }) => ids.includes(runtime.id));
  const userCount = users.length + others.length;
  const share = (shared: boolean) => update(runtime, { visibility: shared ? "public" : "private" });
  const lent = runtime.visibility === "own_requests";
  const lend = () =>
    void update(runtime, { visibility: lent ? "private" : "own_requests" }).catch(toastError);
  const shared = runtime.visibility === "public";
  return (
    <div role="group" aria-label={runtimeName(runtime)} className="space-y-2 px-4 py-2">
      <div className="flex items-center gap-3">
        <div className="flex min-w-0 flex-1 flex-wrap items-center gap-x-3 gap-y-1">
          <RuntimeLabel runtime={runtime} />
          <span className="flex-1 text-xs whitespace-nowrap text-muted">
            {[runtime.metadata.version, userCount > 0 && t.agents(userCount)].filter(Boolean).join(" · ")}
          </span>
          {missing && <Badge tone="warning">{t.missing}</Badge>}
          {lent && <Badge>{t.ownRequestsOnly}</Badge>}
          {isOwner ? (
            <SavedCheckbox label={t.shared} checked={shared} save={share} />
          ) : (
            shared && <Badge>{t.shared}</Badge>
          )}
        </div>
        <Menu>
          <MenuItem
            icon={ChartColumn}
            onSelect={() => openOverlay((close) => <RuntimeUsage runtime={runtime} onClose={close} />)}
          >
            {t.usage}
          </MenuItem>
          <MenuItem
            icon={Pencil}
            disabled={!canManage}
            onSelect={() => openOverlay((close) => <Rename runtime={runtime} onClose={close} />)}
          >
            {t.rename}
          </MenuItem>
          {isOwner && !shared && (
            <MenuItem icon={lent ? UserRoundX : UserRoundCheck} onSelect={lend}>
              {lent ? t.noOthers : t.ownRequests}
            </MenuItem>
          )}
          <MenuItem icon={Trash2} danger disabled={!canManage} onSelect={() => askToDelete(runtime, users)}>
            {ui.delete}
          </MenuItem>
        </Menu>
      </div>
      {!missing && <RuntimeNotice runtime={runtime} />}
    </div>
  );
}

function askToDelete(runtime: Runtime, users: Agent[]) {
  const body = { expected_active_agent_ids: users.map(({ id }) => id) };
  const unbinds = users.length > 0 ? t.unbinds(users.map(({ name }) => name).join(", ")) : "";
  openOverlay((close) => (
    <Confirm
      action={ui.delete}
      question={t.deleteQuestion(runtimeName(runtime))}
      consequence={`${unbinds} ${t.deleteConsequence}`}
      run={() =>
        write(api.POST("/api/runtimes/{id}/unbind-agents-and-delete", { ...byId(runtime.id), body }))
      }
      onClose={close}
    />
  ));
}

function Rename({ runtime, onClose }: { runtime: Runtime; onClose: () => void }) {
  const [name, setName] = useState(runtime.custom_name ?? "");
  return (
    <Dialog title={t.rename} onClose={onClose}>
      <Form action={ui.save} submit={() => update(runtime, { custom_name: name }).then(onClose)}>
        <Field label={t.name} hint={t.nameHint}>
          <Input placeholder={runtime.name} value={name} onValue={setName} />
        </Field>
      </Form>
    </Dialog>
  );
}
