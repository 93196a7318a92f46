import { useQuery } from "@tanstack/react-query";
import { CircleDashed, Plus, SquareTerminal } from "lucide-react";

import { repositoryName } from "@/lib/format";
import { Button } from "@/ui/button";
import { RowGroup, Section } from "@/ui/page";
import { Badge, Callout, Loaded } from "@/ui/states";

import { openCheck } from "./check-dialog";
import { CheckMenu } from "./check-menu";
import { projectChecksQuery } from "./queries";
import { t } from "./strings";

export function ProjectChecks({ project }: { project: string }) {
  const add = (
    <Button onClick={() => openCheck({ project })}>
      <Plus />
      {t.add}
    </Button>
  );
  return (
    <Section title={t.checks} hint={t.hint} action={add}>
      <Loaded query={useQuery(projectChecksQuery(project))}>
        {(checks) =>
          checks.length === 0 ? (
            <Callout tone="neutral" icon={CircleDashed} title={t.none} />
          ) : (
            <RowGroup>
              {checks.map((check) => (
                <div key={check.id} className="list-row pr-2! pl-3.5!">
                  <SquareTerminal className="text-muted" />
                  <div className="flex min-w-0 flex-1 flex-wrap items-baseline gap-x-3">
                    {check.name !== check.command && (
                      <span className="font-medium wrap-anywhere">{check.name}</span>
                    )}
                    <code className="font-mono text-xs wrap-anywhere text-soft">{check.command}</code>
                  </div>
                  {check.repository_url && <Badge>{repositoryName(check.repository_url)}</Badge>}
                  <CheckMenu check={check} />
                </div>
              ))}
            </RowGroup>
          )
        }
      </Loaded>
    </Section>
  );
}
