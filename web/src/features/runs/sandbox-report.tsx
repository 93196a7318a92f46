import type { SandboxReport as Report } from "@/api/schema";
import { CopyLine } from "@/ui/copy";
import { Disclosure } from "@/ui/disclosure";
import { Badge } from "@/ui/states";

import { t } from "./strings";

export function SandboxReport({ report }: { report: Report }) {
  const { mode, mechanism, gaps, grants, blocked_hosts: hosts, suggestions } = report;
  const refused = new Set([...hosts, ...suggestions.map(({ denied }) => denied)]).size;
  return (
    <Disclosure
      summary={
        <>
          {mode === "off" ? <Badge tone="warning">{t.sandboxModes.off}</Badge> : t.sandboxModes[mode]}
          {gaps.length > 0 && <Badge>{t.gapCount(gaps.length)}</Badge>}
          {refused > 0 && <Badge tone="warning">{t.refusalCount(refused)}</Badge>}
        </>
      }
    >
      <p className="text-xs text-muted">{mechanism}</p>
      <Findings title={t.gaps} lines={gaps} />
      <Findings title={t.grants} lines={grants} />
      <Findings title={t.blockedHosts} lines={hosts} />
      {suggestions.map(({ denied, command }) => (
        <div key={denied} className="space-y-1">
          <p className="text-xs wrap-anywhere text-soft">{t.suggestion(denied)}</p>
          <CopyLine text={command} />
        </div>
      ))}
    </Disclosure>
  );
}

function Findings({ title, lines }: { title: string; lines: string[] }) {
  if (lines.length === 0) return null;
  return (
    <div className="text-xs">
      <p className="font-medium">{title}</p>
      <ul className="mt-0.5 list-disc space-y-0.5 pl-4 wrap-anywhere text-soft">
        {lines.map((line) => (
          <li key={line}>{line}</li>
        ))}
      </ul>
    </div>
  );
}
