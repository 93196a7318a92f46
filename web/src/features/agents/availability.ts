import { useQuery } from "@tanstack/react-query";

import type { Agent, Run, Runtime, WaitReason } from "@/api/schema";
import { useMe } from "@/features/account/queries";
import { runtimesQuery, useMachines } from "@/features/machines/queries";
import { isWorking } from "@/features/runs/facts";
import { useActiveRuns } from "@/features/runs/queries";
import { t as runs } from "@/features/runs/strings";
import { derived } from "@/lib/derived";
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

// Every avatar on the page asks, after each event about a run.
const leasedOf = derived((active: Run[]) => active.filter(isWorking));
const indexed = derived(
  (runtimes: Runtime[]) => new Map<Run["runtime_id"], Runtime>(runtimes.map((one) => [one.id, one])),
);

export function useAvailability(): (agent: Agent) => Availability {
  const { data: runtimes = [], isSuccess: loaded } = useQuery(runtimesQuery);
  const machines = useMachines();
  const me = useMe();
  const leased = leasedOf(useActiveRuns());
  const runtimeById = indexed(runtimes);

  function obstacle(agent: Agent, runtime: Runtime): WaitReason | undefined {
    const machine = machines.find(({ id }) => id === runtime.machine_id);
    const onMachine = leased.filter(
      (run) => runtimeById.get(run.runtime_id)?.machine_id === runtime.machine_id,
    );
    const hold = runtime.holds.find(({ agent_key }) => !agent_key);
    const open =
      runtime.visibility === "public" ||
      (runtime.visibility === "own_requests" && runtime.owner_id === me.id);
    if (!open && runtime.owner_id !== agent.owner_id) return "no_access";
    if (machine?.status !== "online") return "machine_offline";
    if (runtime.status !== "online") return "cli_missing";
    if (machine.draining) return "machine_draining";
    if (machine.hold) return "machine_held";
    if (hold) return hold.reason === "quota_exceeded" ? "quota" : "login_rejected";
    return onMachine.length >= machine.max_concurrent_tasks ? "machine_busy" : undefined;
  }

  return (agent) => {
    const runtime = runtimeById.get(agent.runtime_id);
    const places = agent.on_requesters_runtime
      ? runtimes.filter(({ owner_id, key }) => owner_id === me.id && key === runtime?.key)
      : runtimes.filter(({ id }) => id === agent.runtime_id || agent.other_runtime_ids.includes(id));
    const working = leased.filter((run) => run.agent_id === agent.id);

    function delay(): WaitReason | undefined {
      if (places.length === 0) return !loaded ? undefined : runtime ? "no_own_runtime" : "runtime_gone";
      const obstacles = places.map((place) => obstacle(agent, place));
      if (obstacles.every((reason) => reason && reason !== "machine_busy")) return obstacles[0];
      if (working.length >= agent.max_concurrent_tasks) return "agent_busy";
      return obstacles.every(Boolean) ? "machine_busy" : undefined;
    }

    const reason = delay();
    return {
      presence: !places.some(({ status }) => status === "online")
        ? "offline"
        : working.length > 0
          ? "busy"
          : "online",
      runtime,
      working,
      refusal: agent.archived_at ? t.archived : agent.can_run ? undefined : t.mayNotRun,
      delay: reason && runs.waits[reason],
    };
  };
}
