import { keepPreviousData, useQuery } from "@tanstack/react-query";
import clsx from "clsx";

import { liveQuery } from "@/api/cache";
import { api, body, byId } from "@/api/client";
import type { Issue, Wake } from "@/api/schema";
import { ActorAvatar } from "@/features/workspace/actor";
import { useSettled } from "@/lib/hooks";
import { currentLanguage } from "@/lib/preferences";
import { Button } from "@/ui/button";
import { Sentence } from "@/ui/sentence";

import { t } from "./strings";

function wakesQuery(issue: string, content: string, parent_id?: string) {
  return liveQuery({
    key: ["wakes", issue, parent_id ?? "", content],
    load: () =>
      body(api.POST("/api/issues/{id}/comments/preview", { ...byId(issue), body: { content, parent_id } })),
    staleAfter: ({ issue_id, subject_type }) =>
      issue_id === issue || ["agent", "squad", "machine"].includes(subject_type),
  });
}

interface WhoWakesProps {
  issue: Issue;
  parent?: string;
  draft: string;
  /** The agents that are not to be woken. */
  skipped: string[];
  onSkip: (skipped: string[]) => void;
}

/** What sending the draft would do, by the server's own rules. */
export function WhoWakes({ issue, parent, draft, skipped, onSkip }: WhoWakesProps) {
  const query = wakesQuery(issue.id, useSettled(draft), parent);
  const { data: wakes, error } = useQuery({ ...query, placeholderData: keepPreviousData, gcTime: 0 });
  return (
    <div
      role="status"
      aria-label={t.whoWakes}
      className="-mx-3.5 -mb-3 min-h-9 rounded-b-lg border-t bg-sunken py-1 pr-2 pl-3.5 text-xs/5 text-muted"
    >
      {(error || wakes?.length === 0) && <p className="py-1">{error ? t.wakesUnknown : t.wakesNobody}</p>}
      {wakes?.map((wake) => {
        const { agent_id: agent, squad_id: squad, name, outcome } = wake;
        const isSkipped = skipped.includes(agent ?? "");
        const runs = outcome !== "refused" && outcome !== "skipped";
        return (
          <div key={`${agent} ${squad} ${name}`} className="flex items-start gap-2">
            <span className={clsx("flex py-1", (isSkipped || !runs) && "opacity-50 grayscale")}>
              <ActorAvatar type={squad ? "squad" : "agent"} id={squad ?? agent} />
            </span>
            <p
              className={clsx(
                "min-w-0 flex-1 py-1 wrap-anywhere",
                outcome === "refused" ? "text-warning" : !isSkipped && "text-soft",
              )}
            >
              {isSkipped && runs ? t.outcomes.skipped(name) : <Sentence>{sentenceOf(wake)}</Sentence>}
            </p>
            {agent && runs && (
              <Button
                variant="ghost"
                aria-label={isSkipped ? t.wakeAgent(name) : t.skipAgent(name)}
                className="h-7!"
                onClick={() => onSkip(isSkipped ? skipped.filter((id) => id !== agent) : [...skipped, agent])}
              >
                {isSkipped ? t.wake : t.skip}
              </Button>
            )}
          </div>
        );
      })}
    </div>
  );
}

/** The server's sentence says more, but it is English. */
function sentenceOf({ name, reason, outcome, text }: Wake): string {
  if (currentLanguage() === "en") return text;
  return `${t.outcomes[outcome](name)}${outcome === "refused" ? text : t.reasons[reason]}`;
}
