import type { ComponentProps } from "react";

import { useAgents } from "@/features/agents/queries";
import { useSquads } from "@/features/squads/queries";
import { useMembers } from "@/features/workspace/queries";

import { Markdown } from "./markdown";

type Props = ComponentProps<typeof Markdown>;

/** What a person wrote, in which a plain `@name` is a mention too. */
export function PersonsMarkdown(props: Props) {
  return props.children.includes("@") ? <WithNames {...props} /> : <Markdown {...props} />;
}

function WithNames(props: Props) {
  const names = [
    { text: "all", url: "mention://all/all" },
    ...useAgents().map(({ id, name }) => ({ text: name, url: `mention://agent/${id}` })),
    ...useSquads().map(({ id, name }) => ({ text: name, url: `mention://squad/${id}` })),
    ...useMembers().flatMap(({ user_id, name }) =>
      [name, name.split(" ")[0]!].map((text) => ({ text, url: `mention://member/${user_id}` })),
    ),
  ];
  return <Markdown {...props} names={names} />;
}
