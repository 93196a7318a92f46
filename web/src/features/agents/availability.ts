import { useQuery } from "@tanstack/react-query";

import type { Agent, Run, Runtime } from "@/api/schema";
import { runtimesQuery, useMachines } from "@/features/machines/queries";
import { useActiveRuns } from "@/features/runs/queries";
import { t as runs } from "@/features/runs/strings";
import type { Dot } from "@/ui/avatar";

import { t } from "./strings";

export interface Availability {
  presence: Dot;
  runtime?: Runtime;
  working: Run[];
  /** Why this person cannot give it work. */
  refusal?: string;
  /** Why work given to it now would wait. A forecast: the server decides, and says so on the run. */
  delay?: string;
}

export function useAvailability(): (agent: Agent) => Availability {
  const { data: runtimes = [], isSuccess: loaded } = useQuery(runtimesQuery);
  const machines = useMachines();
  const leased = useActiveRuns().filter((run) => run.status !== "queued");

  return (agent) => {
    const runtime = runtimes.find(({ id }) => id === agent.runtime_id);
    const machine = machines.find(({ id }) => id === runtime?.machine_id);
    const working = leased.filter((run) => run.agent_id === agent.id);
    const onMachine = leased.filter((run) =>
      runtimes.some(({ id, machine_id }) => id === run.runtime_id && machine_id === machine?.id),
    );

    function delay() {
      if (!runtime) return loaded ? runs.waits.runtime_gone : undefined;
      if (runtime.visibility === "private" && runtime.owner_id !== agent.owner_id)
        return runs.waits.no_access;
      if (machine?.status !== "online") return runs.waits.machine_offline;
      if (runtime.status !== "online") return runs.waits.cli_missing;
      if (machine.hold) return runs.waits.machine_held;
      if (working.length >= agent.max_concurrent_tasks) return runs.waits.agent_busy;
      return onMachine.length >= machine.max_concurrent_tasks ? runs.waits.machine_busy : undefined;
    }

    return {
      presence: runtime?.status !== "online" ? "offline" : working.length > 0 ? "busy" : "online",
      runtime,
      working,
      refusal: agent.archived_at ? t.archived : agent.can_run ? undefined : t.mayNotRun,
      delay: delay(),
    };
  };
}
