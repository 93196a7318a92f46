import { useQuery } from "@tanstack/react-query";
import { ListChecks } from "lucide-react";
import { useState } from "react";

import type { CheckSettings } from "@/api/schema";
import { Button } from "@/ui/button";
import { Field, Textarea } from "@/ui/form";
import { Popover } from "@/ui/picker";

import { projectChecksQuery } from "./queries";
import { t } from "./strings";

interface Props {
  value?: CheckSettings[];
  onChange: (checks: CheckSettings[]) => void;
  /** The new issue's, whose checks apply too. */
  project?: string | null;
}

/** A new issue's own checks. */
export function ChecksPill(props: Props) {
  const count = props.value?.length ?? 0;
  const trigger = (
    <Button variant="pill">
      <ListChecks className="text-muted" />
      {count > 0 ? t.count(count) : t.checks}
    </Button>
  );
  return (
    <Popover label={t.checks} trigger={trigger}>
      {() => <Commands {...props} />}
    </Popover>
  );
}

function Commands({ value = [], onChange, project }: Props) {
  const [text, setText] = useState(value.map(({ command }) => command).join("\n"));
  const inherited = useQuery({ ...projectChecksQuery(project ?? ""), enabled: Boolean(project) }).data ?? [];
  function type(typed: string) {
    setText(typed);
    onChange(typed.split("\n").flatMap((line) => (line.trim() ? { command: line.trim() } : [])));
  }
  const also = inherited.length > 0 ? t.also(inherited.map(({ name }) => name).join(", ")) : "";
  return (
    <div className="p-3">
      <Field label={t.mustPass} hint={`${t.oneToALine} ${also}`}>
        <Textarea
          className="font-mono text-xs"
          spellCheck={false}
          autoCapitalize="off"
          placeholder="npm test"
          value={text}
          onValue={type}
        />
      </Field>
    </div>
  );
}
