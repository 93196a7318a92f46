import { Avatar, type AvatarSize } from "@/ui/avatar";

import { useAvailability } from "./availability";
import { useAgent } from "./queries";

export function AgentAvatar({ id, size }: { id: string; size?: AvatarSize }) {
  const agent = useAgent(id);
  const availability = useAvailability();
  const dot = agent && !agent.archived_at ? availability(agent).presence : undefined;
  return <Avatar kind="agent" name={agent?.name ?? ""} size={size} dot={dot} />;
}
