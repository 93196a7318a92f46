import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Play } from "lucide-react";

import { api, body, byId } from "@/api/client";
import { write } from "@/api/live";
import { AgentAvatar } from "@/features/agents/agent-avatar";
import { Button } from "@/ui/button";
import { Loaded, toastError } from "@/ui/states";
import { Ago } from "@/ui/time";

import { t } from "./strings";

/** Lets the run that a stopped chain holds go on. */
export function ContinueButton({ run }: { run: string }) {
  const go = useMutation({
    mutationFn: () => write(api.POST("/api/tasks/{id}/continue", byId(run))),
    onError: toastError,
  });
  return (
    <Button variant="primary" disabled={go.isPending} onClick={() => go.mutate()}>
      <Play className="size-3.5" />
      {t.continue}
    </Button>
  );
}

/** The runs that led to this one, from the one that a person started. */
export function Chain({ run }: { run: string }) {
  const query = useQuery({
    queryKey: ["chain", run],
    queryFn: () => body(api.GET("/api/tasks/{id}/chain", byId(run))),
  });
  return (
    <Loaded query={query}>
      {(runs) => (
        <ol className="max-h-60 overflow-y-auto text-xs">
          {runs.map(({ id, agent_id, agent_name, issue_identifier, trigger_summary, created_at }) => (
            <li key={id}>
              <Link
                to="/runs/$id"
                params={{ id }}
                className="flex h-7 items-center gap-2 rounded-md px-1 hover:bg-hover"
              >
                <AgentAvatar id={agent_id} />
                <span className="max-w-32 shrink-0 truncate font-medium">{agent_name}</span>
                <span className="shrink-0">{issue_identifier}</span>
                <span className="flex-1 truncate">{trigger_summary}</span>
                <Ago instant={created_at} />
              </Link>
            </li>
          ))}
        </ol>
      )}
    </Loaded>
  );
}
