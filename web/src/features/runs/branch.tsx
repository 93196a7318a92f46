import { useMutation } from "@tanstack/react-query";
import { Check, GitBranch, SquareTerminal, Upload } from "lucide-react";
import { toast } from "sonner";

import { api } from "@/api/client";
import { write } from "@/api/live";
import type { Run } from "@/api/schema";
import { shellWord } from "@/lib/format";
import { Button } from "@/ui/button";
import { CopyLine } from "@/ui/copy";
import { Popover } from "@/ui/picker";
import { Badge, Callout, ErrorNote } from "@/ui/states";

import { t } from "./strings";

/** A run's branch, with the ways to take it over. */
export function Branch({ run }: { run: Run }) {
  const { issue_identifier: key, agent_id, work } = run;
  const push = useMutation({
    mutationFn: (id: string) =>
      write(api.POST("/api/issues/{id}/branch/push", { params: { path: { id }, query: { agent_id } } })),
    onSuccess: ({ name }) => toast.success(t.pushed(name)),
  });
  if (!run.branch_name || !key || !work || work.commit === work.base_commit) return null;

  return (
    <>
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1.5">
        <span className="mr-auto flex min-w-0 items-center gap-1.5 max-md:w-full">
          <GitBranch className="size-3.5 text-muted" />
          <code className="truncate font-mono text-xs">{run.branch_name}</code>
          {work.published && (
            <Badge>
              <Check className="size-3" />
              {t.published}
            </Badge>
          )}
        </span>

        <Popover
          label={t.checkOut}
          trigger={
            <Button>
              <SquareTerminal className="size-3.5" />
              {t.checkOut}
            </Button>
          }
        >
          {() => (
            <div className="space-y-2 p-3">
              <p className="text-soft">{t.checkOutHint}</p>
              <CopyLine
                text={`muster issue checkout ${shellWord(key)} --agent ${shellWord(run.agent_name)}`}
              />
            </div>
          )}
        </Popover>
        {!work.published && (
          <Button disabled={push.isPending} onClick={() => push.mutate(key)}>
            <Upload className="size-3.5" />
            {t.push}
          </Button>
        )}
      </div>
      <ErrorNote error={push.error} />
      {work.publish_error && !work.published && !push.error && (
        <Callout tone="warning" title={t.publishFailed}>
          {work.publish_error}
        </Callout>
      )}
    </>
  );
}
