import { ChevronsDownUp, ChevronsUpDown, CircleCheck } from "lucide-react";
import { useState } from "react";

import type { Issue } from "@/api/schema";
import { useActorNames } from "@/features/workspace/actor";
import { Button } from "@/ui/button";
import { Windowed } from "@/ui/windowed";

import { Comment, useResolve } from "./comment";
import { Composer } from "./composer";
import { useIsMarked } from "./marked";
import { t } from "./strings";
import type { CommentEntry } from "./timeline-items";

/** A resolved thread folds to one line, and to the reply that settled it if one did. */
export function Thread({ issue, comments }: { issue: Issue; comments: CommentEntry[] }) {
  const isMarked = useIsMarked();
  const [unfolded, setUnfolded] = useState<boolean>();
  const [root] = comments as [CommentEntry];
  const resolution = comments.find((comment) => comment.resolved_at);
  const open = !resolution || (unfolded ?? comments.some(isMarked));
  const shown = open ? comments : resolution === root ? [] : [resolution];

  return (
    <article className="card divide-y">
      {resolution && <Resolved {...{ resolution, comments, open }} onToggle={() => setUnfolded(!open)} />}
      <Windowed items={shown} pinned={isMarked} estimate={110} className="divide-y">
        {(comment) => (
          <Comment
            key={comment.id}
            issueKey={issue.identifier}
            comment={comment}
            resolved={Boolean(resolution)}
          />
        )}
      </Windowed>
      {open && <Composer issue={issue} parent={root.id} />}
    </article>
  );
}

interface ResolvedProps {
  resolution: CommentEntry;
  comments: CommentEntry[];
  open: boolean;
  onToggle: () => void;
}

/** Enough of a comment to recognise it by, without its links' addresses or its marks. */
const gist = (markdown: string) =>
  markdown
    .slice(0, 1000)
    .replaceAll(/(?:!file|!)?\[([^\]]*)\]\([^)]*\)/g, "$1")
    .replaceAll(/[*`#>~\\]/g, "");

function Resolved({ resolution, comments, open, onToggle }: ResolvedProps) {
  const resolver = useActorNames()({
    type: resolution.resolved_by_type ?? "system",
    id: resolution.resolved_by_id,
  });
  const resolve = useResolve(resolution.id);
  const Fold = open ? ChevronsDownUp : ChevronsUpDown;
  return (
    <div className="flex items-center pr-1.5">
      <button
        type="button"
        aria-expanded={open}
        onClick={onToggle}
        className="flex h-10 min-w-0 flex-1 items-center gap-2 pr-2 pl-4 text-left text-muted hover:text-ink"
      >
        <CircleCheck className="mr-0.5 text-success" />
        <span className="truncate">
          <span className="mr-1.5 text-soft">{t.resolvedBy(resolver)}</span>{" "}
          {!open && gist(comments[0]!.content)}
        </span>
        <span className="ml-auto shrink-0 text-xs max-md:hidden">{t.comments(comments.length)}</span>
        <Fold className="size-3.5" />
      </button>
      {open && (
        <Button variant="ghost" onClick={() => resolve.mutate(false)}>
          {t.reopen}
        </Button>
      )}
    </div>
  );
}
