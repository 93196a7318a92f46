import { useMutation } from "@tanstack/react-query";
import { Hourglass, KeyRound } from "lucide-react";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Runtime } from "@/api/schema";
import { useRights } from "@/features/agents/rights";
import { formatMoment } from "@/lib/format";
import { Button } from "@/ui/button";
import { Clamped } from "@/ui/clamped";
import { Sentence } from "@/ui/sentence";
import { Callout, toastError } from "@/ui/states";

import { t } from "./page-strings";

/** Why a runtime's queue stands still: its account is out of quota, or its login was rejected. */
export function Holds({ runtime }: { runtime: Runtime }) {
  const { canManage } = useRights(runtime);
  const resume = useMutation({
    mutationFn: () => write(api.POST("/api/runtimes/{id}/resume", byId(runtime.id))),
    onError: toastError,
  });
  return runtime.holds.map(({ reason, message, next_step: next, until, agent_key: ownKey }, at) => {
    const quota = reason === "quota_exceeded";
    const title = quota ? t.outOfQuota(formatMoment(until)) : t.loginRejected;
    return (
      <Callout key={at} tone={quota ? "warning" : "danger"} icon={quota ? Hourglass : KeyRound} title={title}>
        <p>
          <Clamped>{message}</Clamped>
        </p>
        <p>
          <Sentence>{next}</Sentence> {ownKey && t.agentKey}
        </p>
        {canManage && (
          <Button className="text-ink" busy={resume.isPending} onClick={() => resume.mutate()}>
            {t.tryNow}
          </Button>
        )}
      </Callout>
    );
  });
}
