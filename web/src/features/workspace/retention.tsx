import { useState } from "react";
import { toast } from "sonner";

import { reread } from "@/api/cache";
import { api, byId } from "@/api/client";
import { t } from "@/features/settings/strings";
import { Field, FieldPair, Form, Input } from "@/ui/form";
import { Section } from "@/ui/page";
import { Callout } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { useIsAdmin, useWorkspace, workspacesQuery } from "./queries";
import { t as workspaces } from "./settings-strings";

const MOST_DAYS = 3650;

export function Retention() {
  const { id, settings } = useWorkspace();
  const isAdmin = useIsAdmin();
  const [typed, setTyped] = useState<string>();
  const stored = settings.transcript_retention_days;
  const days = Number(typed) || null;
  async function save() {
    await api.PATCH("/api/workspaces/{id}", {
      ...byId(id),
      body: { settings: { transcript_retention_days: days } },
    });
    await reread(workspacesQuery);
    setTyped(undefined);
    toast.success(ui.saved);
  }
  return (
    <Section
      title={t.sections.transcripts}
      hint={isAdmin ? t.retentionHint : `${t.retentionHint} ${workspaces.adminsOnly}`}
    >
      <fieldset disabled={!isAdmin} className="min-w-0">
        <Form action={ui.save} disabled={typed === undefined} submit={save}>
          <FieldPair>
            <Field label={t.retention}>
              <Input
                type="number"
                min={1}
                max={MOST_DAYS}
                placeholder={t.forever}
                value={typed ?? stored ?? ""}
                onValue={setTyped}
              />
            </Field>
          </FieldPair>
          {days && days < (stored ?? Infinity) && <Callout tone="warning" title={t.willDelete(days)} />}
        </Form>
      </fieldset>
    </Section>
  );
}
