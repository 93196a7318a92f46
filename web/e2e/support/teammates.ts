import type { Muster } from "./muster";

export const byId = (id: string) => ({ params: { path: { id } } });

/** Says its arguments. */
export const speaker = `#!/bin/sh
printf '%s\\n' "$@"
`;

/** Asks once, with its arguments for the question and its options, and is then content. */
export const asker = `#!/bin/sh
if [ -e "$HOME/asked" ]; then echo "Thanks."; else touch "$HOME/asked"; muster ask "$@" >&2; fi
`;

/** The first time that it is told to take its time, it starts a reply and never ends it. */
export const talker = `#!/bin/sh
if grep -q "Take your time" && mkdir "$HOME/waited"; then echo "Let me look."; exec sleep 600; fi
echo "Prices are rounded in price.ts."
`;

export const mention = (name: string, { assignee_type: type, assignee_id: id }: Record<string, string>) =>
  `[@${name}](mention://${type}/${id})`;

export async function squad(muster: Muster, name: string, leader_id: string, more = {}) {
  const { id } = (await muster.api.POST("/api/squads", { body: { name, leader_id, ...more } })).data!;
  return { assignee_type: "squad", assignee_id: id } as const;
}

export async function limitChains(muster: Muster, chain_limit: number) {
  await muster.api.PATCH("/api/workspaces/{id}", {
    ...byId(muster.workspaceId),
    body: { settings: { chain_limit } },
  });
}

/** Two agents, each of which hands the issue to the other. */
export async function rivals(muster: Muster, [first, second]: [string, string], says: string) {
  const one = await muster.agent(first, "speaker");
  const other = await muster.agent(second, "speaker", { custom_args: [`${mention(first, one)} ${says}`] });
  await muster.api.PUT("/api/agents/{id}", {
    ...byId(one.assignee_id),
    body: { custom_args: [`${mention(second, other)} ${says}`] },
  });
  return one;
}
