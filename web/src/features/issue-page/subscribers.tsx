import { useMutation, useQuery } from "@tanstack/react-query";
import { Bell, BellOff, UserRoundPlus } from "lucide-react";

import { queryClient } from "@/api/cache";
import { api, byId } from "@/api/client";
import type { Issue } from "@/api/schema";
import { useMe } from "@/features/account/queries";
import { useCommands } from "@/features/commands/registry";
import { t as issues } from "@/features/issues/strings";
import { ActorAvatar } from "@/features/workspace/actor";
import { useMembers } from "@/features/workspace/queries";
import { Button } from "@/ui/button";
import { OptionList, Popover } from "@/ui/picker";
import { toastError } from "@/ui/states";

import { subscribersQuery } from "./queries";
import { RailSection } from "./rail-section";
import { t } from "./strings";

const MOST_FACES = 5;

export function Subscribers({ issue }: { issue: Issue }) {
  const me = useMe().id;
  const members = useMembers();
  const query = subscribersQuery(issue.id);
  const held = useQuery(query).data ?? [];
  const change = useMutation({
    scope: { id: `subscribers ${issue.id}` },
    async mutationFn({ user_id, on }: { user_id: string; on: boolean }) {
      const request = { ...byId(issue.id), body: { user_type: "member" as const, user_id } };
      await api.POST(on ? "/api/issues/{id}/subscribe" : "/api/issues/{id}/unsubscribe", request);
      await queryClient.invalidateQueries({ queryKey: query.queryKey });
    },
    onError: toastError,
  });

  const pending = change.isPending ? change.variables : undefined;
  const follows = (id: string) =>
    pending?.user_id === id ? pending.on : held.some(({ user_id }) => user_id === id);
  const toggle = (user_id: string) => change.mutate({ user_id, on: !follows(user_id) });
  const followers = members.filter(({ user_id }) => follows(user_id));
  const [icon, label] = follows(me) ? [BellOff, t.unsubscribe] : [Bell, t.subscribe];
  useCommands([
    {
      group: issues.issue,
      subject: () => issue.identifier,
      label,
      keys: "Shift+s",
      icon,
      run: () => toggle(me),
    },
  ]);

  const faces = (
    <Button
      variant="ghost"
      aria-label={t.changeSubscribers}
      title={followers.map(({ name }) => name).join(", ")}
      className="gap-1!"
    >
      {followers.slice(0, MOST_FACES).map(({ user_id }) => (
        <ActorAvatar key={user_id} type="member" id={user_id} />
      ))}
      {followers.length > MOST_FACES && <span className="text-xs">+{followers.length - MOST_FACES}</span>}
      {followers.length === 0 && <UserRoundPlus className="mx-0.5 text-muted" />}
    </Button>
  );
  return (
    <RailSection title={t.subscribers}>
      <div className="flex items-center justify-between">
        <Popover label={t.changeSubscribers} trigger={faces}>
          {() => (
            <OptionList
              label={t.changeSubscribers}
              options={members.map(({ user_id, name }) => ({
                value: user_id,
                label: name,
                icon: <ActorAvatar type="member" id={user_id} />,
              }))}
              value={followers.map(({ user_id }) => user_id)}
              onPick={toggle}
            />
          )}
        </Popover>
        <Button variant="ghost" className="text-xs" onClick={() => toggle(me)}>
          {label}
        </Button>
      </div>
    </RailSection>
  );
}
