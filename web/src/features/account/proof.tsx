import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { ApiError, api } from "@/api/client";
import type { ProofSignIn } from "@/api/schema";
import { Button } from "@/ui/button";
import { Form } from "@/ui/form";
import { Sentence } from "@/ui/sentence";
import { ErrorNote } from "@/ui/states";

import { t } from "./entrance-strings";
import { device, enter } from "./entry";
import { Gate, WIDE } from "./gate";
import { PasswordField } from "./password-field";

export function signInWithProof(body: ProofSignIn) {
  return enter(api.POST("/api/auth/proof", { body, headers: device() }));
}

export function needsPassword(error: unknown): boolean {
  return error instanceof ApiError && error.body.code === "address_unconfirmed";
}

/** The last step for someone who has shown that an address is theirs. */
export function ProofPage({ proof, unconfirmed }: { proof: string; unconfirmed?: boolean }) {
  const entering = useMutation({ mutationFn: () => signInWithProof({ proof }) });
  if (unconfirmed || needsPassword(entering.error)) return <Unconfirmed proof={proof} />;
  return (
    <Gate title={t.signInTitle}>
      <ErrorNote error={entering.error} />
      {entering.error ? (
        <BackToSignIn />
      ) : (
        <Button
          autoFocus
          variant="primary"
          className={WIDE}
          busy={entering.isPending}
          onClick={() => entering.mutate()}
        >
          {t.continue}
        </Button>
      )}
    </Gate>
  );
}

function Unconfirmed({ proof }: { proof: string }) {
  const [password, setPassword] = useState("");
  const afresh = useMutation({ mutationFn: () => signInWithProof({ proof, new_account: true }) });
  return (
    <Gate title={t.isItYours} hint={t.isItYoursHint}>
      <Form action={t.signIn} submit={() => signInWithProof({ proof, password })}>
        <PasswordField label={t.password} value={password} onValue={setPassword} />
      </Form>
      <ErrorNote error={afresh.error} />
      <Button className={WIDE} busy={afresh.isPending} onClick={() => afresh.mutate()}>
        {t.notMine}
      </Button>
      <p className="text-xs text-muted">
        <Sentence>{t.noPasswordAtHand}</Sentence>
      </p>
    </Gate>
  );
}

export function BackToSignIn() {
  return (
    <Button asChild className={WIDE}>
      <a href="/sign-in">{t.goToSignIn}</a>
    </Button>
  );
}
