import { MoveRight, RotateCcw } from "lucide-react";

import type { Run, WaitReason } from "@/api/schema";
import { Button } from "@/ui/button";
import { Clamped } from "@/ui/clamped";
import { ConfirmButton } from "@/ui/dialog";
import { Disclosure } from "@/ui/disclosure";
import { Sentence } from "@/ui/sentence";
import { Ago } from "@/ui/time";

import { t } from "./report-strings";
import { retry, useRetry } from "./run-actions";
import { RunActivity, useWait } from "./run-status";

/** The waits that end at a set time, which a person may know to be too late. */
const TIMED: WaitReason[] = ["retrying", "quota", "login_rejected"];

/** What an active run is doing or waits for, with the way out of that wait. */
export function RunProgress({ run }: { run: Run }) {
  const reason = useWait(run)?.reason;
  const now = useRetry(run);
  return (
    <div className="flex items-center justify-between gap-3">
      <RunActivity run={run} whole />
      {reason && TIMED.includes(reason) && (
        <Button disabled={now.isPending} onClick={() => now.mutate()}>
          <RotateCcw className="size-3.5" />
          {t.retryNow}
        </Button>
      )}
      {reason === "branch_elsewhere" && (
        <ConfirmButton
          action={t.startFresh}
          question={t.freshQuestion}
          consequence={t.freshConsequence}
          run={() => retry(run, true)}
        />
      )}
    </div>
  );
}

/** The faults that a run got past, and its move to another machine. */
export function Setbacks({ run: { setbacks, moved } }: { run: Run }) {
  return (
    <>
      {moved && (
        <p className="flex gap-1.5 text-soft">
          <MoveRight className="mt-[3px] size-3.5 text-muted" />
          <span>
            <Sentence>{moved}</Sentence>
          </span>
        </p>
      )}
      {setbacks.length > 0 && (
        <Disclosure summary={t.setbacks(setbacks.length)}>
          {setbacks.map(({ attempt, reason, message, at }) => (
            <div key={attempt} className="text-xs">
              <p className="flex items-center gap-2 font-medium">
                {t.failures[reason]} <Ago instant={at} />
              </p>
              <p className="wrap-anywhere text-muted">
                <Clamped>{message}</Clamped>
              </p>
            </div>
          ))}
        </Disclosure>
      )}
    </>
  );
}
