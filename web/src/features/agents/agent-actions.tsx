import { useMutation } from "@tanstack/react-query";
import { Archive, CopyPlus, Image, ImageOff } from "lucide-react";
import { useRef } from "react";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Agent } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { t as app } from "@/app/strings";
import { openChat } from "@/features/chat/open";
import { openNewIssue } from "@/features/issues/new-issue";
import { previewKind, uploadFile } from "@/features/markdown/attachments";
import { Button } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import { Menu, MenuItem } from "@/ui/menu";
import { toastError } from "@/ui/states";

import { CopyAgent } from "./new-agent";
import { t } from "./page-strings";
import { useRights } from "./rights";

export function AgentActions({ agent }: { agent: Agent }) {
  const { canManage } = useRights(agent);
  const chooser = useRef<HTMLInputElement>(null);
  const restore = useMutation({
    mutationFn: () => write(api.POST("/api/agents/{id}/restore", byId(agent.id))),
    onError: toastError,
  });
  const picture = useMutation({
    async mutationFn(file: File | null) {
      const upload = file && (await uploadFile(file));
      if (upload && previewKind(upload) !== "picture") throw new Error(t.notAPicture);
      await write(
        api.PUT("/api/agents/{id}", { ...byId(agent.id), body: { avatar_url: upload?.url ?? "" } }),
      );
    },
    onError: toastError,
  });
  const archive = () =>
    openOverlay((close) => (
      <Confirm
        action={t.archive}
        question={t.archiveQuestion(agent.name)}
        consequence={t.archiveConsequence}
        run={() => write(api.POST("/api/agents/{id}/archive", byId(agent.id)))}
        onClose={close}
      />
    ));
  return (
    <>
      <input
        ref={chooser}
        hidden
        type="file"
        accept="image/png,image/jpeg,image/gif,image/webp,image/avif"
        onChange={({ target }) => {
          if (target.files?.[0]) picture.mutate(target.files[0]);
          target.value = "";
        }}
      />
      <Menu>
        <MenuItem
          icon={CopyPlus}
          onSelect={() => openOverlay((close) => <CopyAgent agent={agent} onClose={close} />)}
        >
          {t.copy}
        </MenuItem>
        {canManage && (
          <MenuItem icon={Image} onSelect={() => chooser.current?.click()}>
            {t.changePicture}
          </MenuItem>
        )}
        {canManage && agent.avatar_url && (
          <MenuItem icon={ImageOff} onSelect={() => picture.mutate(null)}>
            {t.removePicture}
          </MenuItem>
        )}
        {canManage && !agent.archived_at && (
          <MenuItem icon={Archive} danger onSelect={archive}>
            {t.archive}
          </MenuItem>
        )}
      </Menu>
      {!agent.archived_at && agent.can_run && (
        <Button onClick={() => openChat({ agent: agent.id })}>{app.chat}</Button>
      )}
      {agent.archived_at ? (
        <Button disabled={!canManage} onClick={() => restore.mutate()}>
          {t.restore}
        </Button>
      ) : (
        <Button
          variant="primary"
          disabled={!agent.can_run}
          onClick={() => openNewIssue({ assignee_type: "agent", assignee_id: agent.id })}
        >
          {t.assignIssue}
        </Button>
      )}
    </>
  );
}
