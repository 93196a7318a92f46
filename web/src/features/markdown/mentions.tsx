import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";

import { useMe } from "@/features/account/queries";
import { useAgent } from "@/features/agents/queries";
import { StatusIcon } from "@/features/issues/icons";
import { issueQuery } from "@/features/issues/queries";
import { squadsQuery } from "@/features/squads/queries";
import { useMembers } from "@/features/workspace/queries";

import { CHIP } from "./links";

interface MentionProps {
  id: string;
  /** What its author called it. The real name is shown where it is known, as the two may differ. */
  children: ReactNode;
}

export function Mention({ type, ...props }: MentionProps & { type: string }) {
  if (type === "issue") return <IssueChip {...props} />;
  if (type === "agent") return <AgentChip {...props} />;
  if (type === "squad") return <SquadChip {...props} />;
  return <MemberChip {...props} />;
}

function MemberChip({ id, children }: MentionProps) {
  const member = useMembers().find(({ user_id }) => user_id === id);
  const isMe = useMe().id === id || id === "all";
  return (
    <span className={isMe ? `${CHIP} bg-progress/12! text-warning!` : CHIP}>
      {member ? `@${member.name}` : children}
    </span>
  );
}

function AgentChip({ id, children }: MentionProps) {
  const agent = useAgent(id);
  if (!agent) return <span className={CHIP}>{children}</span>;
  return (
    <Link to="/agents/$id" params={{ id }} className={`${CHIP} hover:bg-accent/20`}>
      @{agent.name}
    </Link>
  );
}

function SquadChip({ id, children }: MentionProps) {
  const squad = useQuery(squadsQuery).data?.find((candidate) => candidate.id === id);
  if (!squad) return <span className={CHIP}>{children}</span>;
  return (
    <Link to="/squads/$id" params={{ id }} className={`${CHIP} hover:bg-accent/20`}>
      @{squad.name}
    </Link>
  );
}

/** By id or by key. A key that names no issue is only text. */
function IssueChip({ id, children }: MentionProps) {
  const { data: issue, error } = useQuery(issueQuery(id));
  if (error) return children;
  return (
    <Link
      to="/issues/$key"
      params={{ key: issue?.identifier ?? id }}
      title={issue?.title}
      className={`${CHIP} whitespace-nowrap hover:bg-accent/20`}
    >
      <span className="mr-1 inline-block size-3.5 align-[-2px] *:size-3.5!">
        {issue && <StatusIcon status={issue.status} />}
      </span>
      {issue?.identifier ?? children}
    </Link>
  );
}
