import { useMutation } from "@tanstack/react-query";
import { RotateCcw, Square } from "lucide-react";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Run } from "@/api/schema";
import { Button } from "@/ui/button";
import { toastError } from "@/ui/states";

import { t } from "./strings";

export function StopButton({ run }: { run: Run }) {
  const stop = useMutation({
    mutationFn: () => write(api.POST("/api/tasks/{id}/cancel", byId(run.id))),
    onError: toastError,
  });
  return (
    <Button disabled={stop.isPending} onClick={() => stop.mutate()}>
      <Square className="size-3 fill-current" />
      {t.stop}
    </Button>
  );
}

/** Runs the issue's assignee, who may not be the agent that ran before. */
export function useRerun(issue: string) {
  return useMutation({
    mutationFn: () => write(api.POST("/api/issues/{id}/rerun", byId(issue))),
    onError: toastError,
  });
}

export function RetryButton({ issue, onStarted }: { issue: string; onStarted?: (run: Run) => void }) {
  const rerun = useRerun(issue);
  return (
    <Button disabled={rerun.isPending} onClick={() => rerun.mutate(undefined, { onSuccess: onStarted })}>
      <RotateCcw className="size-3.5" />
      {t.retry}
    </Button>
  );
}
