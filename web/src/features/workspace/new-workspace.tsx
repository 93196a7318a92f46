import { useState } from "react";

import { api, body } from "@/api/client";
import { Dialog } from "@/ui/dialog";
import { Field, Form, Input } from "@/ui/form";

import { t } from "./strings";

export function NewWorkspace({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  async function create() {
    const { slug } = await body(api.POST("/api/workspaces", { body: { name } }));
    location.assign(`/${slug}/issues`);
  }
  return (
    <Dialog title={t.newWorkspace} onClose={onClose}>
      <Form action={t.create} submit={create}>
        <Field label={t.name}>
          <Input required value={name} onValue={setName} />
        </Field>
      </Form>
    </Dialog>
  );
}
