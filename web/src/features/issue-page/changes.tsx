import { useStatusName } from "@/features/fields/queries";
import { ActorAvatar, useActorNames } from "@/features/workspace/actor";
import { Disclosure } from "@/ui/disclosure";
import { WithCode } from "@/ui/sentence";
import { Ago } from "@/ui/time";

import { MARKED, markProps, useIsMarked } from "./marked";
import { phrase } from "./phrases";
import { t } from "./strings";
import type { ActivityEntry } from "./timeline-items";

/** Consecutive changes: one line, the latest, that unfolds into all of them. */
export function Changes({ changes }: { changes: ActivityEntry[] }) {
  const isMarked = useIsMarked();
  const earlier = changes.length > 2 ? changes.slice(0, -1) : [];
  const holdsMark = earlier.some(isMarked);
  return (
    <div data-changes className="space-y-1 px-2 [[data-changes]+&]:-mt-2">
      {earlier.length > 0 && (
        <div className="pl-2 text-xs">
          <Disclosure
            key={String(holdsMark)}
            startOpen={holdsMark}
            summary={<span className="pl-1.5">{t.changes(earlier.length)}</span>}
          >
            <div className="-ml-7 space-y-1">{earlier.map(line)}</div>
          </Disclosure>
        </div>
      )}
      {changes.slice(earlier.length).map(line)}
    </div>
  );
}

const line = (change: ActivityEntry) => <Change key={change.seq} change={change} />;

function Change({ change }: { change: ActivityEntry }) {
  const names = { actor: useActorNames(), status: useStatusName() };
  const actor = { type: change.actor_type, id: change.actor_id };
  const told = phrase(change, names) ?? "";
  return (
    <div
      {...markProps(useIsMarked()(change))}
      className={`flex items-start gap-2 px-1.5 py-0.5 text-xs/5 text-muted ${MARKED}`}
    >
      <ActorAvatar {...actor} />
      <p className="min-w-0 wrap-anywhere">
        <span className="font-medium text-soft">{names.actor(actor)}</span>{" "}
        {change.action === "wake_refused" ? <WithCode>{told}</WithCode> : told}
        <span className="mx-1.5">·</span>
        <Ago instant={change.created_at} />
      </p>
    </div>
  );
}
