import type { CheckReport, CheckResult } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { formatDuration, shortCommit } from "@/lib/format";
import { CopyLine } from "@/ui/copy";
import { Dialog } from "@/ui/dialog";
import { Stat } from "@/ui/page";
import { Callout } from "@/ui/states";
import { Ago } from "@/ui/time";

import { CHECK_LOOKS, CheckIcon, checkLabel } from "./looks";
import { t } from "./strings";

const nameOf = ({ check_id, name }: CheckReport) => (check_id ? name : t.paths);

/** A line for each check, which opens its output. */
export function CheckResults({ results }: { results: CheckReport[] }) {
  return (
    <ul>
      {results.map((report) => {
        const { check_id, state, result } = report;
        return (
          <li key={check_id ?? ""}>
            <button
              type="button"
              disabled={!result}
              onClick={() =>
                openOverlay((close) => <Output report={report} result={result!} onClose={close} />)
              }
              className="flex h-7 w-full items-center gap-2 rounded-md px-2 text-left enabled:hover:bg-hover"
            >
              <CheckIcon state={state} />
              <span className="flex-1 truncate">{nameOf(report)}</span>
              <span className="text-xs whitespace-nowrap text-muted tabular-nums">
                {checkLabel(state)}
                {result &&
                  result.duration_ms >= 1000 &&
                  state !== "stale" &&
                  ` · ${formatDuration(result.duration_ms)}`}
              </span>
            </button>
          </li>
        );
      })}
    </ul>
  );
}

// oxlint-disable-next-line no-control-regex -- A terminal's colour codes start with one.
const TERMINAL_CODES = /\u001b\[[\d;?]*[A-Za-z]/g;

const showEnd = (output: HTMLElement | null) => output?.scrollTo({ top: output.scrollHeight });

function Output({
  report,
  result,
  onClose,
}: {
  report: CheckReport;
  result: CheckResult;
  onClose: () => void;
}) {
  const outcome = result.passed ? "passed" : "failed";
  const stale = report.state === "stale";
  return (
    <Dialog wide title={nameOf(report)} onClose={onClose}>
      <div className="space-y-4">
        {stale && <Callout tone="warning" icon={CHECK_LOOKS.stale.icon} title={t.stale[outcome]} />}
        <dl className="flex flex-wrap gap-x-7 gap-y-2">
          <Stat label={t.outcome}>
            <CheckIcon state={report.state} />
            {checkLabel(report.state)}
          </Stat>
          <Stat label={t.commit}>
            <code className="font-mono text-xs/5">{shortCommit(result.commit)}</code>
          </Stat>
          {report.check_id && typeof result.exit_code === "number" && (
            <Stat label={t.exitCode}>{result.exit_code}</Stat>
          )}
          {report.check_id && <Stat label={t.duration}>{formatDuration(result.duration_ms)}</Stat>}
          <Stat label={t.ran}>
            <span className="*:text-sm *:text-ink">
              <Ago instant={result.finished_at} />
            </span>
          </Stat>
        </dl>
        <pre
          ref={showEnd}
          role="log"
          aria-label={t.output}
          // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- It scrolls with the keys.
          tabIndex={0}
          className="max-h-[50dvh] overflow-y-auto rounded-md border bg-sunken p-3 font-mono text-xs/5 wrap-anywhere whitespace-pre-wrap"
        >
          {result.output.replace(TERMINAL_CODES, "") || (
            <span className="font-sans text-muted">{t.noOutput}</span>
          )}
        </pre>
        <CopyLine text={result.command} />
      </div>
    </Dialog>
  );
}
