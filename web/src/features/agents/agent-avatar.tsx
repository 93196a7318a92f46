import { useQuery } from "@tanstack/react-query";

import { attachmentQuery } from "@/features/markdown/attachments";
import { Avatar, type AvatarSize } from "@/ui/avatar";

import { useAvailability } from "./availability";
import { useAgent } from "./queries";

export function AgentAvatar({ id, size }: { id: string; size?: AvatarSize }) {
  const agent = useAgent(id);
  const availability = useAvailability();
  const dot = agent && !agent.archived_at ? availability(agent).presence : undefined;
  // An image cannot send the session's token, so it needs the upload's signed address.
  const upload = agent?.avatar_url?.match(/\/api\/attachments\/([\da-f-]{36})/)?.[1];
  const picture = useQuery({ ...attachmentQuery(upload ?? ""), enabled: Boolean(upload) }).data?.download_url;
  return <Avatar kind="agent" name={agent?.name ?? ""} {...{ size, dot, picture }} />;
}
