import { useMutation, useQuery } from "@tanstack/react-query";
import { CirclePause, Monitor, Plus } from "lucide-react";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Machine } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { t as app } from "@/app/strings";
import { useRights } from "@/features/agents/rights";
import { isWorking } from "@/features/runs/facts";
import { useActiveRuns } from "@/features/runs/queries";
import { ActorName } from "@/features/workspace/actor";
import { Button } from "@/ui/button";
import { CopyLine } from "@/ui/copy";
import { ConfirmButton } from "@/ui/dialog";
import { Column, Page } from "@/ui/page";
import { Sentence } from "@/ui/sentence";
import { Badge, Callout, Empty, Loaded, toastError } from "@/ui/states";
import { Ago } from "@/ui/time";
import { Windowed } from "@/ui/windowed";

import { AddComputer } from "./add-computer";
import { t } from "./page-strings";
import { Profiles, UnacceptedProfiles } from "./profiles";
import { machinesQuery, runtimesQuery } from "./queries";
import { RuntimeRow } from "./runtime-row";
import { t as common } from "./strings";

export function MachinesPage() {
  const query = useQuery(machinesQuery);
  const add = (
    <Button
      variant="primary"
      disabled={!query.data}
      onClick={() => openOverlay((close) => <AddComputer onClose={close} />)}
    >
      <Plus />
      {t.add}
    </Button>
  );
  return (
    <Page title={app.pages.machines} actions={add}>
      <Loaded query={query}>
        {(machines) =>
          machines.length === 0 ? (
            <Empty icon={Monitor} title={t.none} hint={t.noneHint}>
              {add}
            </Empty>
          ) : (
            <Column>
              <Windowed items={machines} estimate={200} className="space-y-9">
                {(machine) => <MachineCard key={machine.id} machine={machine} />}
              </Windowed>
              <Profiles />
            </Column>
          )
        }
      </Loaded>
    </Page>
  );
}

function MachineCard({ machine }: { machine: Machine }) {
  const runtimes = useQuery(runtimesQuery).data?.filter(({ machine_id }) => machine_id === machine.id);
  const running = useActiveRuns().filter(
    (run) => isWorking(run) && runtimes?.some(({ id }) => id === run.runtime_id),
  );
  const { isOwner, canManage } = useRights(machine);
  const online = machine.status === "online";
  const drain = useMutation({
    mutationFn: (draining: boolean) =>
      write(api.PATCH("/api/machines/{id}", { ...byId(machine.id), body: { draining } })),
    onError: toastError,
  });
  return (
    <section aria-label={machine.name} className="card divide-y">
      <div className="flex flex-wrap items-center justify-end gap-x-3 gap-y-1 p-4">
        <Monitor className="size-6 text-muted" />
        <div className="min-w-56 flex-1">
          <div className="flex items-center gap-2">
            <h2 className="truncate text-base font-semibold">{machine.name}</h2>
            <Badge tone={online ? "success" : "neutral"}>{common.presence[machine.status]}</Badge>
          </div>
          <p className="text-xs text-muted">
            <ActorName type="member" id={machine.owner_id} /> · {machine.device_info} · Muster{" "}
            {machine.daemon_version} · {online && t.load(running.length, machine.max_concurrent_tasks)}
            {!online && machine.last_seen_at && (
              <>
                {t.lastSeen} <Ago instant={machine.last_seen_at} />
              </>
            )}
          </p>
        </div>
        <div className="flex gap-1 empty:hidden">
          {canManage && !machine.draining && (
            <Button
              variant="ghost"
              title={t.drainHint}
              disabled={drain.isPending}
              onClick={() => drain.mutate(true)}
            >
              {t.drain}
            </Button>
          )}
          {canManage && (
            <ConfirmButton
              action={t.remove}
              question={t.removeQuestion(machine.name)}
              consequence={t.removeConsequence}
              run={() => write(api.DELETE("/api/machines/{id}", byId(machine.id)))}
            />
          )}
        </div>
      </div>
      {machine.draining && (
        <div className="p-4">
          <Callout
            tone="warning"
            icon={CirclePause}
            title={running.length > 0 ? t.draining(running.length) : t.drained}
          >
            {canManage && (
              <Button className="text-ink" disabled={drain.isPending} onClick={() => drain.mutate(false)}>
                {t.undrain}
              </Button>
            )}
          </Callout>
        </div>
      )}
      {machine.hold && (
        <div className="p-4">
          <Callout tone="warning" title={t.held}>
            <p>
              <Sentence>{machine.hold}</Sentence>
            </p>
          </Callout>
        </div>
      )}
      {runtimes?.map((runtime) => (
        <RuntimeRow key={runtime.id} runtime={runtime} missing={online && runtime.status === "offline"} />
      ))}
      {runtimes?.length === 0 && (
        <div className="space-y-2 p-4">
          <p className="text-soft">{t.noRuntimes}</p>
          <CopyLine text="npm install -g @anthropic-ai/claude-code" />
          <CopyLine text="npm install -g @openai/codex" />
        </div>
      )}
      {isOwner && <UnacceptedProfiles machine={machine} />}
    </section>
  );
}
