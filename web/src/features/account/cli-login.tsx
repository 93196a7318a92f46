import { useState } from "react";

import { api, body } from "@/api/client";
import type { User } from "@/api/schema";
import { Button } from "@/ui/button";
import { CopyLine } from "@/ui/copy";
import { Checkbox, Form } from "@/ui/form";
import { Callout } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { parseCallback } from "./cli-callback";
import { t } from "./entrance-strings";
import { Gate, WIDE } from "./gate";

/** Any page can link here, and agents listen on loopback too, so nothing is sent without a click. */
export function CliLogin({ me }: { me: User }) {
  const [callback] = useState(() => parseCallback(location.search));
  const [trusted, setTrusted] = useState(false);
  const cancel = (
    <Button asChild variant="ghost" className={WIDE}>
      <a href="/">{ui.cancel}</a>
    </Button>
  );
  if (!callback) {
    return (
      <Gate title={t.cliTitle} hint={t.badCallback}>
        <CopyLine text="muster login" />
        {cancel}
      </Gate>
    );
  }
  const { url, isLocal } = callback;
  async function allow() {
    url.searchParams.set("token", (await body(api.POST("/api/auth/handoffs"))).token);
    location.replace(url);
  }
  return (
    <Gate title={t.cliTitle} hint={t.cliHint(me.email)}>
      <Form action={t.allow} disabled={!isLocal && !trusted} submit={allow}>
        {!isLocal && (
          <>
            <Callout tone="warning" title={t.otherComputer(url.host)} />
            <Checkbox label={t.myComputer} checked={trusted} onChange={setTrusted} />
          </>
        )}
      </Form>
      {cancel}
    </Gate>
  );
}
