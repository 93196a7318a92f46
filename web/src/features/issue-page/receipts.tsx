import { CheckCheck, Clock, LoaderCircle } from "lucide-react";

import type { Receipt } from "@/api/schema";
import { useActorNames } from "@/features/workspace/actor";
import { formatDateTime } from "@/lib/format";

import { t } from "./strings";

const ICONS = {
  sending: <LoaderCircle className="size-3.5 animate-spin" />,
  delivered: <CheckCheck className="size-3.5 text-success" />,
  follow_up: <Clock className="size-3.5" />,
};

/** Whether a comment reached the agents that were running when it was sent. */
export function Receipts({ receipts }: { receipts: Receipt[] }) {
  const nameOf = useActorNames();
  return receipts.map(({ agent_id: id, status, at }) => (
    <p key={id} title={formatDateTime(at)} className="flex items-center gap-1.5 pt-0.5 text-xs text-muted">
      {ICONS[status]}
      {t.receipts[status](nameOf({ type: "agent", id }))}
    </p>
  ));
}
