import { type ReactNode, useState } from "react";

import type { McpConfig, McpTransport } from "@/api/schema";
import { ArgumentsInput, withoutBlanks } from "@/features/agents/arguments";
import { SecretRows, toRecord } from "@/features/agents/secret-rows";
import { Field, FieldPair, Form, Input } from "@/ui/form";
import { Select } from "@/ui/picker";
import { t as ui } from "@/ui/strings";

import { t } from "./strings";

interface Props {
  name?: string;
  config?: McpConfig;
  submit: (name: string, config: McpConfig) => Promise<unknown>;
  children?: ReactNode;
}

export function ServerForm({ config = {}, submit, children, ...server }: Props) {
  const [name, setName] = useState(server.name ?? "");
  const [transport, setTransport] = useState<McpTransport>(config.url ? "http" : "stdio");
  const [command, setCommand] = useState(config.command ?? "");
  const [args, setArgs] = useState(config.args ?? []);
  const [env, setEnv] = useState(Object.entries(config.env ?? {}));
  const [url, setUrl] = useState(config.url ?? "");
  const [headers, setHeaders] = useState(Object.entries(config.headers ?? {}));
  const save = async () =>
    submit(
      name.trim(),
      transport === "http"
        ? { url, headers: toRecord(headers) }
        : { command, args: withoutBlanks(args), env: toRecord(env) },
    );
  return (
    <Form action={ui.save} submit={save}>
      <FieldPair>
        <Field label={t.name} hint={t.nameHint}>
          <Input required autoFocus value={name} onValue={setName} />
        </Field>
        <Field label={t.transport}>
          <Select
            label={t.transport}
            options={(["stdio", "http"] as const).map((value) => ({ value, label: t.transports[value] }))}
            value={transport}
            onPick={setTransport}
          />
        </Field>
      </FieldPair>
      {transport === "http" ? (
        <>
          <Field label={t.url}>
            <Input required placeholder="https://example.com/mcp" value={url} onValue={setUrl} />
          </Field>
          <SecretRows label={t.headers} rows={headers} onChange={setHeaders} />
        </>
      ) : (
        <>
          <Field label={t.command} hint={t.commandHint}>
            <Input required placeholder="npx" value={command} onValue={setCommand} />
          </Field>
          <Field label={t.args} hint={t.argsHint}>
            <ArgumentsInput value={args} onChange={setArgs} />
          </Field>
          <SecretRows label={t.env} rows={env} onChange={setEnv} />
        </>
      )}
      {(config.env || config.headers) && <p className="text-xs text-muted">{t.kept}</p>}
      {children}
    </Form>
  );
}
