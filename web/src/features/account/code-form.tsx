import { useState } from "react";

import { api, body } from "@/api/client";
import { Field, Form, Input } from "@/ui/form";

import { t } from "./entrance-strings";

interface CodeFormProps {
  challenge: string;
  action: string;
  onProof: (proof: string) => Promise<unknown>;
}

/** Takes the digits from an email. */
export function CodeForm({ challenge, action, onProof }: CodeFormProps) {
  const [code, setCode] = useState("");
  const submit = async () =>
    onProof((await body(api.POST("/api/auth/codes/check", { body: { challenge, code } }))).proof);
  return (
    <Form action={action} submit={submit}>
      <Field label={t.code}>
        <Input
          required
          autoFocus
          inputMode="numeric"
          autoComplete="one-time-code"
          className="font-mono tracking-widest"
          value={code}
          onValue={setCode}
        />
      </Field>
    </Form>
  );
}
