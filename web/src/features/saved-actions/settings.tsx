import { useQuery } from "@tanstack/react-query";
import { Pencil, Trash2, Zap } from "lucide-react";
import { useState } from "react";

import { reread } from "@/api/cache";
import { api, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { SavedAction } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { AgentAvatar } from "@/features/agents/agent-avatar";
import { useRights } from "@/features/agents/rights";
import { AddButton } from "@/features/fields/definition";
import { useAgentOptions } from "@/features/issues/assignee-menu";
import { ActorName } from "@/features/workspace/actor";
import { Confirm, Dialog } from "@/ui/dialog";
import { Field, FieldPair, Form, Input, Textarea } from "@/ui/form";
import { Menu, MenuItem } from "@/ui/menu";
import { RowGroup, Section } from "@/ui/page";
import { Select } from "@/ui/picker";
import { Empty, Loaded } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { savedActionsQuery } from "./queries";
import { t } from "./strings";

export function SavedActionSettings() {
  const add = <AddButton label={t.newAction} form={(close) => <ActionForm onClose={close} />} />;
  return (
    <Section title={t.savedActions} hint={t.hint} action={add}>
      <Loaded query={useQuery(savedActionsQuery)}>
        {(actions) => (
          <RowGroup>
            {actions.length === 0 && <Empty icon={Zap} title={t.none} hint={t.noneHint} />}
            {actions.map((action) => (
              <ActionRow key={action.id} action={action} />
            ))}
          </RowGroup>
        )}
      </Loaded>
    </Section>
  );
}

function ActionRow({ action }: { action: SavedAction }) {
  const { id, name, prompt, agent_id, created_by } = action;
  const { canManage } = useRights({ owner_id: created_by });
  const askToDelete = () =>
    openOverlay((close) => (
      <Confirm
        action={ui.delete}
        question={t.deleteQuestion(name)}
        consequence={t.deleteConsequence}
        run={() =>
          write(api.DELETE("/api/saved-actions/{id}", byId(id))).then(() => reread(savedActionsQuery))
        }
        onClose={close}
      />
    ));
  return (
    <div className="list-row pr-2!">
      <AgentAvatar id={agent_id} size="md" />
      <div className="min-w-0 flex-1">
        <p className="truncate font-medium">{name}</p>
        <p className="truncate text-xs text-muted">
          <span className="text-soft">
            <ActorName type="agent" id={agent_id} />
          </span>{" "}
          · {prompt}
        </p>
      </div>
      {canManage && (
        <Menu label={t.actionsFor(name)}>
          <MenuItem
            icon={Pencil}
            onSelect={() => openOverlay((close) => <ActionForm action={action} onClose={close} />)}
          >
            {ui.edit}
          </MenuItem>
          <MenuItem danger icon={Trash2} onSelect={askToDelete}>
            {ui.delete}
          </MenuItem>
        </Menu>
      )}
    </div>
  );
}

function ActionForm({ action, onClose }: { action?: SavedAction; onClose: () => void }) {
  const once = useIdempotency();
  const { name = "", prompt = "", agent_id = "" } = action ?? {};
  const [body, setBody] = useState({ name, prompt, agent_id });
  async function save() {
    await (action
      ? write(api.PATCH("/api/saved-actions/{id}", { ...byId(action.id), body }))
      : once(body, (request) => write(api.POST("/api/saved-actions", request))));
    await reread(savedActionsQuery);
    onClose();
  }
  return (
    <Dialog title={action ? t.editAction : t.newAction} onClose={onClose}>
      <Form action={ui.save} submit={save} disabled={!body.agent_id}>
        <FieldPair>
          <Field label={t.name}>
            <Input
              required
              placeholder={t.namePlaceholder}
              value={body.name}
              onValue={(name) => setBody({ ...body, name })}
            />
          </Field>
          <Field label={t.agent}>
            <Select
              label={t.agent}
              options={useAgentOptions()}
              value={body.agent_id}
              onPick={(agent_id) => setBody({ ...body, agent_id })}
            />
          </Field>
        </FieldPair>
        <Field label={t.prompt} hint={t.promptHint}>
          <Textarea required value={body.prompt} onValue={(prompt) => setBody({ ...body, prompt })} />
        </Field>
      </Form>
    </Dialog>
  );
}
