import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { Mail, Monitor, Smartphone } from "lucide-react";
import { useState } from "react";
import { toast } from "sonner";

import { reread } from "@/api/cache";
import { api, body, byId } from "@/api/client";
import type { BrowserSession } from "@/api/schema";
import { useNow } from "@/lib/hooks";
import { Button } from "@/ui/button";
import { ConfirmButton, Dialog } from "@/ui/dialog";
import { FieldPair, Form } from "@/ui/form";
import { RowGroup, Section } from "@/ui/page";
import { Badge, Loaded, toastError } from "@/ui/states";
import { Ago } from "@/ui/time";

import { CodeForm } from "./code-form";
import { goToProvider, keepDestination } from "./entry";
import { PasswordField } from "./password-field";
import { meQuery, methodsQuery, useMe } from "./queries";
import { t } from "./security-strings";
import { t as account } from "./strings";

const FRESH_SIGN_IN_MS = 15 * 60_000;
/** The first that fits names it: each browser also claims to be the ones after it. */
const BROWSERS = { Edg: "Edge", Firefox: "Firefox", Chrome: "Chrome", Safari: "Safari" };
const SYSTEMS = { Android: "Android", iPhone: "iOS", Mac: "macOS", Windows: "Windows", Linux: "Linux" };

const sessionsQuery = queryOptions({
  queryKey: ["sessions"],
  queryFn: () => body(api.GET("/api/sessions")),
  staleTime: 0,
});

export function Security() {
  const sessions = useQuery(sessionsQuery);
  return (
    <>
      <Address />
      <Password session={sessions.data?.find(({ current }) => current)} />
      <Section title={t.sessions} hint={t.sessionsHint}>
        <Loaded query={sessions}>
          {(all) => (
            <RowGroup>
              {all.map((session) => (
                <SessionRow key={session.id} session={session} />
              ))}
            </RowGroup>
          )}
        </Loaded>
      </Section>
    </>
  );
}

function confirmAtProvider() {
  keepDestination();
  goToProvider("confirm").catch(toastError);
}

function Address() {
  const { email, email_verified: confirmed } = useMe();
  const methods = useQuery(methodsQuery).data;
  const mailing = useMutation({
    mutationFn: () => body(api.POST("/api/me/email/codes", { body: { email } })),
    onError: toastError,
  });
  if (!methods?.email && !methods?.oidc) return null;

  async function confirm(proof: string) {
    await api.PUT("/api/me/email", { body: { proof } });
    await reread(meQuery);
    mailing.reset();
  }
  return (
    <Section title={t.address} hint={t.addressHint}>
      <RowGroup>
        <div className="list-row flex-wrap">
          <Mail className="text-muted" />
          <span className="min-w-0 truncate font-medium">{email}</span>
          <Badge tone={confirmed ? "success" : "warning"}>{confirmed ? t.confirmed : t.unconfirmed}</Badge>
          {!confirmed && (
            <div className="ml-auto flex flex-wrap gap-2">
              {methods.email && (
                <Button busy={mailing.isPending} onClick={() => mailing.mutate()}>
                  {t.confirmByEmail}
                </Button>
              )}
              {methods.oidc && <Button onClick={confirmAtProvider}>{t.confirmWith(methods.oidc)}</Button>}
            </div>
          )}
        </div>
      </RowGroup>
      {mailing.data && (
        <Dialog title={t.confirmByEmail} onClose={mailing.reset}>
          <p className="mb-4 text-soft">{t.codeSent(email)}</p>
          <CodeForm challenge={mailing.data.challenge} action={t.confirm} onProof={confirm} />
        </Dialog>
      )}
    </Section>
  );
}

function Password({ session }: { session?: BrowserSession }) {
  const { email, has_password: hasOne } = useMe();
  const now = useNow(30_000);
  const [current, setCurrent] = useState("");
  const [next, setNext] = useState("");
  const justProven =
    (session?.method === "email" || session?.method === "oidc") &&
    now - Date.parse(session.created_at) < FRESH_SIGN_IN_MS;

  async function save() {
    await api.PUT("/api/me/password", {
      body: { current_password: current || undefined, new_password: next },
    });
    setCurrent("");
    setNext("");
    await Promise.all([reread(meQuery), reread(sessionsQuery)]);
    toast.success(t.passwordSet);
  }
  return (
    <Section title={t.password} hint={hasOne ? t.passwordHint : t.noPasswordHint}>
      <Form action={hasOne ? t.changePassword : t.setPassword} disabled={!next} submit={save}>
        {/* For password managers. */}
        <input hidden readOnly autoComplete="username" value={email} />
        <FieldPair>
          {hasOne && !justProven && (
            <PasswordField label={t.currentPassword} value={current} onValue={setCurrent} />
          )}
          <PasswordField isNew label={t.newPassword} value={next} onValue={setNext} />
        </FieldPair>
      </Form>
    </Section>
  );
}

function SessionRow({
  session: { id, user_agent: agent, ip, method, current, created_at },
}: {
  session: BrowserSession;
}) {
  const named = (names: Record<string, string>) =>
    Object.entries(names).find(([mark]) => agent.includes(mark))?.[1];
  const name = [named(BROWSERS), named(SYSTEMS)].filter(Boolean).join(" · ") || t.unknownBrowser;
  const Icon = agent.includes("Mobile") ? Smartphone : Monitor;
  return (
    <div className="list-row">
      <Icon className="text-muted" />
      <div className="min-w-0 flex-1">
        <p className="truncate font-medium">{name}</p>
        <p className="truncate text-xs text-muted">
          {t.methods[method]} · {ip} · <Ago instant={created_at} />
        </p>
      </div>
      {current ? (
        <Badge tone="accent">{t.thisBrowser}</Badge>
      ) : (
        <ConfirmButton
          action={account.signOut}
          question={t.signOutQuestion(name)}
          consequence={t.signOutConsequence}
          run={() => api.DELETE("/api/sessions/{id}", byId(id)).then(() => reread(sessionsQuery))}
        />
      )}
    </div>
  );
}
