import { useMutation, useQuery } from "@tanstack/react-query";
import { Play, Zap } from "lucide-react";
import { useState } from "react";
import { toast } from "sonner";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Issue, SavedAction } from "@/api/schema";
import { AgentAvatar } from "@/features/agents/agent-avatar";
import { useCommands } from "@/features/commands/registry";
import { RailSection } from "@/features/issue-page/rail-section";
import { t as issues } from "@/features/issues/strings";
import { Button } from "@/ui/button";
import { toastError } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { savedActionsQuery } from "./queries";
import { t } from "./strings";

const FEW = 4;

/** The saved actions that this person may run, a click each. */
export function IssueActions({ issue }: { issue: Issue }) {
  const actions = (useQuery(savedActionsQuery).data ?? []).filter((action) => action.can_run);
  const [all, setAll] = useState(false);
  const run = useMutation({
    mutationFn: ({ id }: SavedAction) =>
      write(api.POST("/api/issues/{id}/actions", { ...byId(issue.id), body: { action_id: id } })),
    onSuccess: ({ agent_name }, { name }) => toast.success(t.given(name, agent_name)),
    onError: toastError,
  });
  useCommands(
    actions.map((action) => ({
      group: issues.issue,
      subject: () => issue.identifier,
      label: t.run(action.name),
      icon: Zap,
      run: () => run.mutate(action),
    })),
  );
  if (actions.length === 0) return null;
  return (
    <RailSection title={t.savedActions}>
      {actions.slice(0, all ? undefined : FEW).map((action) => (
        <Button
          key={action.id}
          variant="ghost"
          aria-label={t.run(action.name)}
          title={action.prompt}
          disabled={run.isPending}
          className="h-8! w-full text-ink!"
          onClick={() => run.mutate(action)}
        >
          <AgentAvatar id={action.agent_id} />
          <span className="flex-1 truncate text-left">{action.name}</span>
          <Play className="size-3 text-muted" />
        </Button>
      ))}
      {!all && actions.length > FEW && (
        <Button variant="ghost" className="text-xs" onClick={() => setAll(true)}>
          {ui.showAll}
        </Button>
      )}
    </RailSection>
  );
}
