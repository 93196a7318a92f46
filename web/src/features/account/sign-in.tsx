import { useMutation, useQuery } from "@tanstack/react-query";
import { KeyRound, Mail } from "lucide-react";
import { useEffect, useRef, useState } from "react";

import { api, body } from "@/api/client";
import { sessionToken } from "@/api/session";
import { Button } from "@/ui/button";
import { CopyLine } from "@/ui/copy";
import { Field, Form, Input } from "@/ui/form";
import { Sentence } from "@/ui/sentence";
import { ErrorNote } from "@/ui/states";

import { CodeForm } from "./code-form";
import { t } from "./entrance-strings";
import { device, enter, goToProvider } from "./entry";
import { Gate, WIDE } from "./gate";
import { PasswordField } from "./password-field";
import { ProofPage, needsPassword, signInWithProof } from "./proof";
import { methodsQuery } from "./queries";

const reloadIfSignedIn = () => sessionToken.get() && location.reload();
const reload = () => location.reload();

export function SignInPage({ refusal }: { refusal?: Error }) {
  const methods = useQuery(methodsQuery).data;
  const [email, setEmail] = useState("");
  const [password, setPassword] = useState("");
  const emailField = useRef<HTMLInputElement>(null);
  const mailing = useMutation({ mutationFn: () => body(api.POST("/api/auth/codes", { body: { email } })) });
  const leaving = useMutation({ mutationFn: () => goToProvider("sign-in") });

  // A link may be pasted into this tab, which changes only the hash, or be opened in another.
  useEffect(() => {
    const mounted = new AbortController();
    addEventListener("hashchange", reload, { signal: mounted.signal });
    addEventListener("storage", reloadIfSignedIn, { signal: mounted.signal });
    return () => mounted.abort();
  }, []);

  if (mailing.data)
    return <CodeStep email={email} challenge={mailing.data.challenge} onBack={mailing.reset} />;
  const submit = () =>
    enter(api.POST("/api/auth/password", { body: { email, password }, headers: device() }));
  return (
    <Gate title={t.signInTitle}>
      <ErrorNote error={leaving.error ?? mailing.error ?? refusal ?? null} />
      {methods?.oidc && (
        <>
          <Button className={WIDE} busy={leaving.isPending} onClick={() => leaving.mutate()}>
            <KeyRound />
            {t.continueWith(methods.oidc)}
          </Button>
          <p className="flex items-center gap-3 text-xs text-muted before:flex-1 before:border-t before:border-line after:flex-1 after:border-t after:border-line">
            {t.or}
          </p>
        </>
      )}
      <Form action={t.signIn} submit={submit}>
        <Field label={t.email}>
          <Input
            ref={emailField}
            required
            autoFocus
            type="email"
            autoComplete="username"
            value={email}
            onValue={setEmail}
          />
        </Field>
        <PasswordField label={t.password} value={password} onValue={setPassword} />
      </Form>
      {methods?.email && (
        <Button
          className={WIDE}
          busy={mailing.isPending}
          onClick={() => emailField.current?.reportValidity() && mailing.mutate()}
        >
          <Mail />
          {t.emailMeACode}
        </Button>
      )}
      <div className="space-y-2 border-t pt-4 text-xs text-muted">
        <p>{t.fromTheCli}</p>
        <CopyLine text="muster open" />
        {!methods?.email && (
          <p>
            <Sentence>{t.forgotten}</Sentence>
          </p>
        )}
      </div>
    </Gate>
  );
}

function CodeStep({ email, challenge, onBack }: { email: string; challenge: string; onBack: () => void }) {
  const [unconfirmed, setUnconfirmed] = useState<string>();
  if (unconfirmed) return <ProofPage proof={unconfirmed} unconfirmed />;
  const onProof = (proof: string) =>
    signInWithProof({ proof }).catch((error) =>
      needsPassword(error) ? setUnconfirmed(proof) : Promise.reject(error),
    );
  return (
    <Gate title={t.checkYourEmail} hint={t.codeSent(email)}>
      <CodeForm challenge={challenge} action={t.signIn} onProof={onProof} />
      <Button variant="ghost" className={WIDE} onClick={onBack}>
        {t.back}
      </Button>
    </Gate>
  );
}
