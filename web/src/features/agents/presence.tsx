import type { Agent } from "@/api/schema";
import { Badge } from "@/ui/states";

import { useAvailability } from "./availability";
import { t } from "./strings";

const TONES = { online: "success", busy: "warning", offline: "neutral" } as const;

export function Presence({ agent }: { agent: Agent }) {
  const { presence, working } = useAvailability()(agent);
  if (agent.archived_at) return <Badge>{t.archived}</Badge>;
  return (
    <Badge tone={TONES[presence]}>
      {t.presence[presence]}
      {presence === "busy" && ` · ${t.load(working.length, agent.max_concurrent_tasks)}`}
    </Badge>
  );
}
