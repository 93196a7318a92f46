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

/** Runs the same agent again on the same files, or ends a queued run's wait. */
export function retry({ id }: Run, fresh = false) {
  return write(api.POST("/api/tasks/{id}/rerun", { ...byId(id), body: { fresh } }));
}

export function useRetry(run: Run) {
  return useMutation({ mutationFn: () => retry(run), onError: toastError });
}

export function RetryButton({ run, onStarted }: { run: Run; onStarted?: (run: Run) => void }) {
  const again = useRetry(run);
  return (
    <Button disabled={again.isPending} onClick={() => again.mutate(undefined, { onSuccess: onStarted })}>
      <RotateCcw className="size-3.5" />
      {t.retry}
    </Button>
  );
}
