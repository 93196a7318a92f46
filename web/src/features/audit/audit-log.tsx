import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { Lock, ScrollText } from "lucide-react";

import { api, body } from "@/api/client";
import type { AuditEntry } from "@/api/schema";
import { currentWorkspace } from "@/api/session";
import { t as security } from "@/features/account/security-strings";
import { agentsQuery } from "@/features/agents/queries";
import { t as members } from "@/features/members/strings";
import { formerMembersQuery, membersQuery, useIsAdmin, useMembers } from "@/features/workspace/queries";
import { Avatar } from "@/ui/avatar";
import { Button } from "@/ui/button";
import { Field, FieldPair } from "@/ui/form";
import { RowGroup, Section } from "@/ui/page";
import { Select } from "@/ui/picker";
import { Empty, Loaded } from "@/ui/states";
import { Ago } from "@/ui/time";

import { t } from "./strings";

const KINDS = {
  all: {},
  "sign-ins": { action: "signed_in,sign_in_failed,signed_out,password_changed,access_reset" },
  tokens: { subject_type: "token" },
  members: { action: "joined,left,removed,role_changed" },
  invitations: { subject_type: "invitation" },
  access: { action: "access_changed" },
  secrets: { action: "secrets_read,secrets_changed,key_rotated" },
};

interface Filters {
  kind?: keyof typeof KINDS;
  who?: string;
}

export function AuditLog() {
  const isAdmin = useIsAdmin();
  return (
    <Section title={t.title} hint={t.hint}>
      <Loaded query={useQuery(membersQuery)}>
        {() => (isAdmin ? <Log /> : <Empty icon={Lock} title={t.adminsOnly} />)}
      </Loaded>
    </Section>
  );
}

function Log() {
  const navigate = useNavigate();
  const { kind = "all", who } = useSearch({ strict: false }) as Filters;
  const filter = (change: Filters) =>
    void navigate({ to: ".", search: { kind, who, ...change } as never, replace: true });
  const people = [...useMembers(), ...(useQuery(formerMembersQuery).data ?? [])];
  const agents = useQuery(agentsQuery).data ?? [];
  const log = useInfiniteQuery({
    queryKey: ["audit", kind, who],
    queryFn({ pageParam: before }) {
      const query = { ...KINDS[kind], involving: who, before };
      return body(
        api.GET("/api/workspaces/{id}/audit", { params: { path: { id: currentWorkspace().id }, query } }),
      );
    },
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page.next_before,
    select: ({ pages }) => pages.flatMap((page) => page.entries),
    placeholderData: keepPreviousData,
    staleTime: 0,
  });
  const kinds = (Object.keys(KINDS) as (keyof typeof KINDS)[]).map((value) => ({
    value,
    label: t.kinds[value],
  }));
  const everyone = [
    { value: "", label: t.anyone },
    ...people.map(({ user_id, name }) => ({ value: user_id, label: name })),
    ...agents.map(({ id, name }) => ({ value: id, label: name })),
  ];
  return (
    <>
      <FieldPair>
        <Field label={t.kind}>
          <Select label={t.kind} options={kinds} value={kind} onPick={(picked) => filter({ kind: picked })} />
        </Field>
        <Field label={t.who}>
          <Select
            label={t.who}
            options={everyone}
            value={who ?? ""}
            onPick={(picked) => filter({ who: picked || undefined })}
          />
        </Field>
      </FieldPair>
      <Loaded query={log}>
        {(entries) => (
          <RowGroup>
            {entries.length === 0 && <Empty icon={ScrollText} title={t.nothing} hint={t.nothingHint} />}
            {entries.map((entry) => (
              <Entry key={entry.seq} entry={entry} />
            ))}
          </RowGroup>
        )}
      </Loaded>
      {log.hasNextPage && (
        <Button busy={log.isFetchingNextPage} onClick={() => void log.fetchNextPage()}>
          {t.older}
        </Button>
      )}
    </>
  );
}

function Entry({ entry }: { entry: AuditEntry }) {
  const { action, subject_type, subject_name, actor_type, actor_name, details, created_at } = entry;
  const byOperator = action === "access_reset" || action === "key_rotated";
  const actor = actor_name ?? (action === "sign_in_failed" ? t.someone : byOperator ? t.operator : "Muster");
  const act = t.acts[`${subject_type}.${action}`] ?? t.acts[action] ?? t.changed;
  const avatar = ({ member: "person", agent: "agent", squad: "squad", system: "workspace" } as const)[
    actor_type
  ];
  return (
    <div className="list-row">
      <Avatar name={actor_name ?? (action === "sign_in_failed" ? "?" : "Muster")} kind={avatar} />
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p className="text-soft">
          <span className="font-medium text-ink">{actor}</span> {act(subject_name ?? "")}
        </p>
        <p className="text-xs text-muted">{particulars(details)}</p>
      </div>
      <Ago instant={created_at} />
    </div>
  );
}

function particulars({ from, to, role, method, ip }: AuditEntry["details"]): string {
  const words: Record<string, string> = { ...members.roles, ...security.methods };
  const word = (value: unknown) => (typeof value === "string" ? (words[value] ?? value) : "");
  const change = word(from) && word(to) && `${word(from)} → ${word(to)}`;
  return [change, word(role), word(method), word(ip)].filter(Boolean).join(" · ");
}
