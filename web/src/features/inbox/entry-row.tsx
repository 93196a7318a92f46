import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { useEffect, useRef } from "react";

import type { InboxEntry, InboxKind } from "@/api/schema";
import { StatusIcon } from "@/features/issues/icons";
import { ActorAvatar, useActorNames } from "@/features/workspace/actor";
import { Badge, type Tone } from "@/ui/states";
import { Ago } from "@/ui/time";

import { formatReturn } from "./snooze-times";
import { t } from "./strings";

const NEED_TONES: Partial<Record<InboxKind, Tone>> = { question: "warning", review: "success" };

export function EntryRow({ entry, open }: { entry: InboxEntry; open: boolean }) {
  const actor = { type: entry.actor_type, id: entry.actor_id };
  const name = useActorNames()(actor);
  const row = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (open) row.current?.scrollIntoView({ block: "nearest" });
  }, [open]);

  return (
    <li ref={row}>
      <Link
        from="/inbox"
        to="/inbox"
        search={(search) => ({ ...search, issue: entry.identifier })}
        className={clsx("flex gap-2.5 rounded-lg px-2.5 py-2", open ? "bg-pressed" : "hover:bg-hover")}
      >
        <span className="pt-0.5">
          <ActorAvatar {...actor} />
        </span>
        <span className="min-w-0 flex-1 space-y-0.5">
          <span className="flex items-center gap-2">
            <span className={clsx("flex-1 truncate", entry.unread ? "font-semibold" : "text-soft")}>
              {entry.title}
            </span>
            {entry.unread && (
              <span role="img" aria-label={t.unread} className="size-2 shrink-0 rounded-full bg-accent" />
            )}
          </span>
          <span className="line-clamp-2 text-xs wrap-anywhere text-muted">
            <span className="text-soft">{t.happened[entry.kind](name)}</span>
            {entry.excerpt && ` · ${entry.excerpt}`}
          </span>
          <span className="flex h-6 items-center gap-1.5 text-xs text-muted">
            <StatusIcon status={entry.status_category} />
            <span className="shrink-0">{entry.identifier}</span>
            {entry.need && <Badge tone={NEED_TONES[entry.need] ?? "danger"}>{t.kinds[entry.need]}</Badge>}
            <span className="ml-auto truncate">
              {entry.snoozed_until ? (
                t.until(formatReturn(entry.snoozed_until))
              ) : (
                <Ago instant={entry.updated_at} />
              )}
            </span>
          </span>
        </span>
      </Link>
    </li>
  );
}
