import { queryOptions, useQuery } from "@tanstack/react-query";
import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";

import { reread } from "@/api/cache";
import { api, body, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import type { Token } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { formatDate } from "@/lib/format";
import { useNow } from "@/lib/hooks";
import { Button } from "@/ui/button";
import { CopyLine } from "@/ui/copy";
import { ConfirmButton, Dialog } from "@/ui/dialog";
import { Field, FieldPair, Form, Input } from "@/ui/form";
import { RowGroup, Section } from "@/ui/page";
import { Select } from "@/ui/picker";
import { Empty, Loaded } from "@/ui/states";

import { t } from "./strings";

/** Tokens belong to a person, not to the workspace, so no event tells of them. */
const tokensQuery = queryOptions({
  queryKey: ["tokens"],
  queryFn: () => body(api.GET("/api/tokens")),
  staleTime: 0,
});

export function Tokens() {
  const add = (
    <Button onClick={() => openOverlay((close) => <NewToken onClose={close} />)}>
      <Plus />
      {t.newToken}
    </Button>
  );
  return (
    <Section title={t.tokens} hint={t.tokensHint} action={add}>
      <Loaded query={useQuery(tokensQuery)}>
        {(tokens) => (
          <RowGroup>
            {tokens.length === 0 && <Empty icon={KeyRound} title={t.noTokens} />}
            {tokens.map((token) => (
              <TokenRow key={token.id} token={token} />
            ))}
          </RowGroup>
        )}
      </Loaded>
    </Section>
  );
}

function TokenRow({ token: { id, name, expires_at: expiry } }: { token: Token }) {
  const now = useNow(60_000);
  return (
    <div className="list-row">
      <KeyRound className="text-muted" />
      <span className="flex-1 truncate font-medium">{name}</span>
      <span className="text-xs text-muted">
        {!expiry ? t.neverExpires : Date.parse(expiry) < now ? t.expired : t.expires(formatDate(expiry))}
      </span>
      <ConfirmButton
        action={t.revoke}
        question={t.revokeQuestion(name)}
        consequence={t.revokeConsequence}
        run={() => api.DELETE("/api/tokens/{id}", byId(id)).then(() => reread(tokensQuery))}
      />
    </div>
  );
}

function NewToken({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [days, setDays] = useState("90");
  const once = useIdempotency();
  const [issued, setIssued] = useState<string>();
  async function create() {
    const form = { name, expires_in_days: Number(days) };
    setIssued((await once(form, (request) => body(api.POST("/api/tokens", request)))).token);
    await reread(tokensQuery);
  }
  const lifetimes = [7, 30, 90, 365].map((count) => ({ value: String(count), label: t.days(count) }));
  return (
    <Dialog title={t.newToken} onClose={onClose}>
      {issued ? (
        <div className="space-y-3">
          <p className="text-soft">{t.copyNow}</p>
          <CopyLine text={issued} />
        </div>
      ) : (
        <Form action={t.createToken} submit={create}>
          <FieldPair>
            <Field label={t.name}>
              <Input required value={name} onValue={setName} />
            </Field>
            <Field label={t.lifetime}>
              <Select label={t.lifetime} options={lifetimes} value={days} onPick={setDays} />
            </Field>
          </FieldPair>
        </Form>
      )}
    </Dialog>
  );
}
