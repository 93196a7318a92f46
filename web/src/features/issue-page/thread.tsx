import type { Issue } from "@/api/schema";
import { AgentHoverCard } from "@/features/agents/hover-card";
import { Markdown } from "@/features/markdown/markdown";
import { ActorAvatar, ActorName } from "@/features/workspace/actor";
import { Badge } from "@/ui/states";
import { Ago } from "@/ui/time";

import { Composer } from "./composer";
import { t } from "./strings";
import type { CommentEntry } from "./timeline-items";

export function Thread({ issue, id, comments }: { issue: Issue; id: string; comments: CommentEntry[] }) {
  return (
    <article className="card divide-y">
      {comments.map((comment) => (
        <Comment key={comment.id} comment={comment} />
      ))}
      <Composer issue={issue} parent={id} />
    </article>
  );
}

function Comment({ comment }: { comment: CommentEntry }) {
  const { actor_type: type, actor_id: id, comment_type: kind } = comment;
  return (
    <div id={comment.id} className="space-y-1.5 px-3.5 py-3">
      <div className="flex items-center gap-2">
        {type === "agent" && id ? <AgentHoverCard id={id} /> : <ActorAvatar type={type} id={id} />}
        <span className="truncate font-medium">
          <ActorName type={type} id={id} />
        </span>
        {kind !== "comment" && (
          <Badge tone={kind === "question" ? "warning" : "danger"}>{t.kinds[kind]}</Badge>
        )}
        <Ago instant={comment.created_at} />
      </div>
      <Markdown>{comment.content}</Markdown>
    </div>
  );
}
