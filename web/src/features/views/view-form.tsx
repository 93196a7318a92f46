import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";

import { reread } from "@/api/cache";
import { api, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { View } from "@/api/schema";
import { t as board } from "@/features/board/strings";
import { Dialog } from "@/ui/dialog";
import { Checkbox, Field, Form, Input } from "@/ui/form";
import { t as ui } from "@/ui/strings";

import { viewsQuery } from "./queries";
import { toStored } from "./saved";
import { t } from "./strings";
import type { IssueView } from "./view";

interface ViewFormProps {
  view: IssueView;
  /** The view to rename, if not to make one. */
  saved?: View;
  onClose: () => void;
}

export function ViewForm({ view, saved, onClose }: ViewFormProps) {
  const navigate = useNavigate();
  const once = useIdempotency();
  const [name, setName] = useState(saved?.name ?? "");
  const [shared, setShared] = useState(saved?.shared ?? false);

  async function save() {
    const { id } = await (saved
      ? write(api.PATCH("/api/views/{id}", { ...byId(saved.id), body: { name, shared } }))
      : once({ name, shared, ...toStored(view) }, (request) => write(api.POST("/api/views", request))));
    await reread(viewsQuery);
    onClose();
    if (!saved) await navigate({ to: "/views/$id", params: { id } });
  }

  return (
    <Dialog title={saved ? t.editView : board.saveAsView} onClose={onClose}>
      <Form action={ui.save} submit={save}>
        <Field label={t.name} hint={!saved && t.saveHint}>
          <Input required value={name} onValue={setName} />
        </Field>
        <Checkbox label={t.share} checked={shared} onChange={setShared} />
      </Form>
    </Dialog>
  );
}
