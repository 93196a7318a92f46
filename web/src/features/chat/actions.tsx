import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Bot, Pencil, SquareKanban, Trash2 } from "lucide-react";
import { toast } from "sonner";

import { api, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { Chat } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { t as issues } from "@/features/issues/strings";
import { Confirm, Dialog } from "@/ui/dialog";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { toastError } from "@/ui/states";
import { t as ui } from "@/ui/strings";
import { ValueForm } from "@/ui/value-form";

import { t } from "./strings";

/** Given whether to assign the issue to the chat's agent. */
export function useToIssue(chat: Chat) {
  const navigate = useNavigate();
  const once = useIdempotency();
  return useMutation({
    mutationFn: (assign: boolean) =>
      once({ assign }, (request) =>
        write(api.POST("/api/chats/{id}/issue", { ...byId(chat.id), ...request })),
      ),
    onSuccess({ identifier: key }) {
      const open = () => void navigate({ to: "/issues/$key", params: { key } });
      toast.success(issues.created(key), {
        description: t.nowShared,
        action: { label: issues.open, onClick: open },
      });
    },
    onError: toastError,
  });
}

export function ChatActions({ chat, onDeleted }: { chat: Chat; onDeleted: () => void }) {
  const toIssue = useToIssue(chat);
  const rename = () =>
    openOverlay((close) => (
      <Dialog bare title={t.rename} onClose={close}>
        <ValueForm
          required
          label={t.title}
          value={chat.title}
          onSave={(title) =>
            write(api.PATCH("/api/chats/{id}", { ...byId(chat.id), body: { title } })).then(close, toastError)
          }
        />
      </Dialog>
    ));
  const askToDelete = () =>
    openOverlay((close) => (
      <Confirm
        action={ui.delete}
        question={t.deleteQuestion}
        consequence={t.deleteConsequence}
        run={() => write(api.DELETE("/api/chats/{id}", byId(chat.id))).then(onDeleted)}
        onClose={close}
      />
    ));
  return (
    <Menu label={t.actions}>
      <MenuItem icon={SquareKanban} disabled={toIssue.isPending} onSelect={() => toIssue.mutate(false)}>
        {t.toIssue}
      </MenuItem>
      <MenuItem icon={Bot} disabled={toIssue.isPending} onSelect={() => toIssue.mutate(true)}>
        {t.toIssueFor(chat.agent_name)}
      </MenuItem>
      <MenuSeparator />
      <MenuItem icon={Pencil} onSelect={rename}>
        {t.rename}
      </MenuItem>
      <MenuItem danger icon={Trash2} onSelect={askToDelete}>
        {ui.delete}
      </MenuItem>
    </Menu>
  );
}
