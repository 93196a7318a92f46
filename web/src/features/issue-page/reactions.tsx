import { useMutation } from "@tanstack/react-query";
import { SmilePlus } from "lucide-react";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import { useMe } from "@/features/account/queries";
import { useActorNames } from "@/features/workspace/actor";
import { Button, IconButton } from "@/ui/button";
import { Popover } from "@/ui/picker";
import { toastError } from "@/ui/states";

import { t } from "./strings";
import type { CommentEntry } from "./timeline-items";

const OFFERED = [
  "👍",
  "👎",
  "❤️",
  "🎉",
  "👀",
  "🚀",
  "✅",
  "❌",
  "😄",
  "😕",
  "🤔",
  "🙏",
  "👏",
  "🔥",
  "💯",
  "🐛",
];

/** A comment's reactions, with the reader's latest change shown at once. */
export function useReactions({ id, reactions: saved }: CommentEntry) {
  const me = useMe().id;
  const change = useMutation({
    scope: { id: `reactions ${id}` },
    mutationFn: ({ emoji, on }: { emoji: string; on: boolean }) =>
      write(
        on
          ? api.POST("/api/comments/{id}/reactions", { ...byId(id), body: { emoji } })
          : api.DELETE("/api/comments/{id}/reactions/{emoji}", { params: { path: { id, emoji } } }),
      ),
    onError: toastError,
  });

  const isMine = (emoji: string) => (it: (typeof saved)[0]) => it.emoji === emoji && it.actor_id === me;
  let all = saved;
  if (change.isPending) {
    const { emoji, on } = change.variables;
    if (!on) all = saved.filter((it) => !isMine(emoji)(it));
    else if (!saved.some(isMine(emoji))) all = [...saved, { emoji, actor_type: "member", actor_id: me }];
  }
  const has = (emoji: string) => all.some(isMine(emoji));
  return { all, has, toggle: (emoji: string) => change.mutate({ emoji, on: !has(emoji) }) };
}

type Reactions = ReturnType<typeof useReactions>;

export function ReactionPicker({ reactions }: { reactions: Reactions }) {
  return (
    <Popover label={t.react} trigger={<IconButton icon={SmilePlus} label={t.react} />}>
      {(close) => (
        <div className="grid grid-cols-8 p-1.5">
          {OFFERED.map((emoji) => (
            <button
              key={emoji}
              type="button"
              aria-pressed={reactions.has(emoji)}
              onClick={() => {
                close();
                reactions.toggle(emoji);
              }}
              className="aspect-square rounded-md text-lg hover:bg-hover aria-pressed:bg-accent/10"
            >
              {emoji}
            </button>
          ))}
        </div>
      )}
    </Popover>
  );
}

export function ReactionPills({ reactions: { all, has, toggle } }: { reactions: Reactions }) {
  const nameOf = useActorNames();
  return (
    <div className="flex flex-wrap gap-1.5 pt-0.5">
      {[...new Set(all.map(({ emoji }) => emoji))].map((emoji) => {
        const who = all
          .filter((it) => it.emoji === emoji)
          .map((it) => nameOf({ type: it.actor_type, id: it.actor_id }));
        return (
          <Button
            key={emoji}
            variant="pill"
            aria-pressed={has(emoji)}
            title={who.join(", ")}
            onClick={() => toggle(emoji)}
            className="h-6! px-2! tabular-nums"
          >
            <span className="text-sm">{emoji}</span> {who.length}
          </Button>
        );
      })}
    </div>
  );
}
