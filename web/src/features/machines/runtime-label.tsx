import { FileTerminal, Sparkles } from "lucide-react";

import type { Runtime } from "@/api/schema";
import { Badge } from "@/ui/states";

import { t } from "./strings";

export const runtimeName = (runtime: Runtime) => runtime.custom_name || runtime.name;

export function RuntimeIcon({ runtime }: { runtime: Runtime }) {
  const Icon = runtime.provider === "script" ? FileTerminal : Sparkles;
  return <Icon className="size-3.5 text-muted" />;
}

/** Nobody should take a script for a model, whatever it is named. */
export function ScriptBadge({ runtime }: { runtime: Runtime }) {
  return (
    runtime.provider === "script" && !runtimeName(runtime).startsWith(t.script) && <Badge>{t.script}</Badge>
  );
}

export function RuntimeLabel({ runtime }: { runtime: Runtime }) {
  return (
    <span className="flex min-w-0 items-center gap-1.5">
      <RuntimeIcon runtime={runtime} />
      <span className="truncate">{runtimeName(runtime)}</span>
      <ScriptBadge runtime={runtime} />
    </span>
  );
}
