import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { api, body } from "@/api/client";
import type { ReceivedInvitation, User } from "@/api/schema";
import { t as members } from "@/features/members/strings";
import { Button } from "@/ui/button";
import { Field, Form, Input } from "@/ui/form";
import { ErrorNote, Loading } from "@/ui/states";

import { t } from "./entrance-strings";
import { device, enter, turnToSignIn } from "./entry";
import { Gate, WIDE } from "./gate";
import { PasswordField } from "./password-field";
import { BackToSignIn } from "./proof";
import { join, methodsQuery, signOut } from "./queries";
import { t as account } from "./strings";

const reload = () => location.reload();

export function InvitationPage({ me }: { me?: User }) {
  const [code] = useState(location.hash.slice(1));
  const { data: invitation, error } = useQuery({
    queryKey: ["invitation"],
    queryFn: () => body(api.POST("/api/auth/invitation", { body: { code } })),
  });
  // Another link, pasted into this tab, changes only the hash.
  useEffect(() => {
    addEventListener("hashchange", reload);
    return () => removeEventListener("hashchange", reload);
  }, []);

  if (!invitation) {
    return (
      <Gate title={error ? t.invitationUnusable : t.invitation}>
        <ErrorNote error={error} />
        {error ? <BackToSignIn /> : <Loading rows={3} />}
      </Gate>
    );
  }
  const { workspace_name, inviter_name, invitee_email, role } = invitation;
  return (
    <Gate
      title={account.join(workspace_name)}
      hint={t.invitedBy(inviter_name, invitee_email, members.asRole[role])}
    >
      {!me ? (
        <SignUp code={code} invitation={invitation} />
      ) : me.email === invitee_email ? (
        <Form action={t.accept} submit={() => join({ code })}>
          {null}
        </Form>
      ) : (
        <Form action={account.signOut} submit={() => signOut(location.href)}>
          <p className="wrap-anywhere text-soft">{t.signedInAsOther(me.email)}</p>
        </Form>
      )}
    </Gate>
  );
}

function signInFirst() {
  turnToSignIn();
  location.reload();
}

function SignUp({ code, invitation }: { code: string; invitation: ReceivedInvitation }) {
  const provider = useQuery(methodsQuery).data?.oidc;
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const submit = () =>
    enter(
      api.POST("/api/auth/sign-up", { body: { code, name, password }, headers: device() }),
      `/${invitation.workspace_slug}/issues`,
    );
  return (
    <>
      <Form action={t.createAccount} submit={submit}>
        <Field label={t.yourName}>
          <Input required autoFocus autoComplete="name" value={name} onValue={setName} />
        </Field>
        {/* For password managers. */}
        <input hidden readOnly autoComplete="username" value={invitation.invitee_email} />
        <PasswordField isNew label={t.password} value={password} onValue={setPassword} />
      </Form>
      <Button variant="ghost" className={WIDE} onClick={signInFirst}>
        {provider ? t.haveAccountOr(provider) : t.haveAccount}
      </Button>
    </>
  );
}
