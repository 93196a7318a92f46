import { useState } from "react";

import { api, body } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { Dialog } from "@/ui/dialog";
import { Field, Form, Input } from "@/ui/form";

import { t } from "./settings-strings";
import { t as workspace } from "./strings";

export function NewWorkspace({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title={workspace.newWorkspace} onClose={onClose}>
      <WorkspaceForm />
    </Dialog>
  );
}

export function WorkspaceForm() {
  const once = useIdempotency();
  const [name, setName] = useState("");
  const [slug, setSlug] = useState("");
  async function create() {
    const created = await once({ name, slug }, (request) => body(api.POST("/api/workspaces", request)));
    location.assign(`/${created.slug}/issues`);
  }
  return (
    <Form action={t.create} submit={create}>
      <Field label={t.name}>
        <Input required value={name} onValue={setName} />
      </Field>
      <Field label={t.slug} hint={t.slugHint}>
        <Input value={slug} onValue={setSlug} />
      </Field>
    </Form>
  );
}
