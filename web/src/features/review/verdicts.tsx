import { Clock, History, LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";

import type { Issue, Proof, Review, Reviewer } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { Markdown } from "@/features/markdown/markdown";
import { useActiveRuns } from "@/features/runs/queries";
import { ActorAvatar, ActorName } from "@/features/workspace/actor";
import { shortCommit } from "@/lib/format";
import { Dialog } from "@/ui/dialog";
import { Badge } from "@/ui/states";
import { Ago } from "@/ui/time";

import { VERDICT_ICONS, t as chips } from "./chips";
import { t } from "./strings";

/** Those who have reviewed, then those who are asked to. Nobody reviews their own work. */
export function reviewersOf({ reviews, reviewers, branches }: Proof): Reviewer[] {
  const open = branches.filter(({ state }) => state === "open");
  const asked = reviewers.filter(
    ({ reviewer_id }) => open.length > 0 && !open.some(({ agent_id }) => agent_id === reviewer_id),
  );
  return [...new Map([...reviews, ...asked].map((reviewer) => [reviewer.reviewer_id, reviewer])).values()];
}

/** Each reviewer's last word, which opens all that they have said. */
export function Verdicts({ issue, proof }: { issue: Issue; proof: Proof }) {
  const runs = useActiveRuns().filter(({ issue_id }) => issue_id === issue.id);
  return (
    <ul>
      {reviewersOf(proof).map(({ reviewer_type: type, reviewer_id: id }) => {
        const reviews = proof.reviews.filter(({ reviewer_id }) => reviewer_id === id).toReversed();
        const [icon, label] = standing(
          reviews[0],
          runs.some(({ agent_id }) => agent_id === id),
        );
        return (
          <li key={id}>
            <button
              type="button"
              disabled={reviews.length === 0}
              onClick={() => openOverlay((close) => <Reviews reviews={reviews} onClose={close} />)}
              className="flex h-7 w-full items-center gap-2 rounded-md pr-2 pl-1.25 text-left enabled:hover:bg-hover"
            >
              <ActorAvatar type={type} id={id} />
              <span className="flex-1 truncate">
                <ActorName type={type} id={id} />
              </span>
              <span className="flex shrink-0 items-center gap-1.5 text-xs text-muted">
                {label}
                {icon}
              </span>
            </button>
          </li>
        );
      })}
    </ul>
  );
}

function standing(last: Review | undefined, working: boolean): [icon: ReactNode, label: string] {
  if (working)
    return [<LoaderCircle key="icon" className="size-3.5 animate-spin text-progress" />, t.reviewing];
  if (!last) return [<Clock key="icon" className="size-3.5" />, t.awaited];
  if (last.stale) return [<History key="icon" className="size-3.5 text-warning" />, t.earlier[last.verdict]];
  return [VERDICT_ICONS[last.verdict], chips.verdicts[last.verdict]];
}

function Reviews({ reviews, onClose }: { reviews: Review[]; onClose: () => void }) {
  return (
    <Dialog title={t.reviewsBy(reviews[0]!.reviewer_name)} onClose={onClose}>
      <div className="space-y-3">
        {reviews.map(({ id, verdict, commits, stale, body, comments, created_at }) => (
          <article key={id} className="card space-y-2.5 p-3">
            <div className="flex flex-wrap items-center gap-2">
              {VERDICT_ICONS[verdict]}
              <span className="font-medium">{chips.verdicts[verdict]}</span>
              {commits.map(({ branch, commit }, at) => (
                <code key={at} title={branch} className="font-mono text-xs text-muted">
                  {shortCommit(commit)}
                </code>
              ))}
              {stale && <Badge tone="warning">{t.movedSince}</Badge>}
              <Ago instant={created_at} />
            </div>
            {body && <Markdown>{body}</Markdown>}
            {comments.map(({ path, line, text }, at) => (
              <div key={at} className="border-l-2 pl-3">
                <p className="font-mono text-xs wrap-anywhere text-muted">
                  {path}:{line}
                </p>
                <Markdown>{text}</Markdown>
              </div>
            ))}
          </article>
        ))}
      </div>
    </Dialog>
  );
}
