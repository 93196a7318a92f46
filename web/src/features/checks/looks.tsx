import clsx from "clsx";
import { CircleCheck, CircleDashed, CircleX, Clock, History, type LucideIcon } from "lucide-react";

import type { CheckState } from "@/api/schema";
import { catalogue } from "@/lib/i18n";
import { Badge, type Tone } from "@/ui/states";

/** Apart from `strings.ts`, as the board downloads this. */
const t = catalogue(
  {
    all: {
      none: "No checks",
      passed: "Checks passed",
      pending: "Checks not run",
      stale: "Checks stale",
      failed: "Checks failed",
    } satisfies Record<CheckState, string>,
    one: { none: "None", passed: "Passed", pending: "Not run", stale: "Stale", failed: "Failed" },
  },
  {
    all: {
      none: "没有检查",
      passed: "检查通过",
      pending: "检查未运行",
      stale: "检查已过时",
      failed: "检查失败",
    },
    one: { none: "无", passed: "通过", pending: "未运行", stale: "已过时", failed: "失败" },
  },
);

/** Only a pass is green or has a tick. */
export const CHECK_LOOKS: Record<CheckState, { icon: LucideIcon; tone: Tone; colour: string }> = {
  none: { icon: CircleDashed, tone: "neutral", colour: "text-muted" },
  passed: { icon: CircleCheck, tone: "success", colour: "text-success" },
  pending: { icon: Clock, tone: "neutral", colour: "text-muted" },
  stale: { icon: History, tone: "warning", colour: "text-warning" },
  failed: { icon: CircleX, tone: "danger", colour: "text-danger" },
};

export const checksLabel = (state: CheckState) => t.all[state];
export const checkLabel = (state: CheckState) => t.one[state];

/** Decorative: say the state beside it. */
export function CheckIcon({ state }: { state: CheckState }) {
  const { icon: Icon, colour } = CHECK_LOOKS[state];
  return <Icon className={clsx("size-3.5", colour)} />;
}

export function ChecksBadge({ state }: { state: CheckState }) {
  const { icon: Icon, tone } = CHECK_LOOKS[state];
  return (
    <Badge tone={tone}>
      <Icon className="size-3" />
      {t.all[state]}
    </Badge>
  );
}
