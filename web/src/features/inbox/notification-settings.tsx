import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import type { InboxKind, InboxPreferences } from "@/api/schema";
import { methodsQuery, useMe } from "@/features/account/queries";
import { useAtOnce } from "@/ui/at-once";
import { Checkbox } from "@/ui/form";
import { RowGroup, Section } from "@/ui/page";
import { Loaded } from "@/ui/states";

import { useBrowserNotifications } from "./count";
import { preferencesQuery, updatePreferences } from "./queries";
import { t } from "./strings";

export function NotificationSettings() {
  const canMail = useQuery(methodsQuery).data?.email ?? false;
  const mailHint = useMe().email_verified ? t.mailHint : t.unconfirmedHint;
  return (
    <>
      <Section title={t.whatYouHear} hint={canMail ? mailHint : t.noMailHint}>
        <Loaded query={useQuery(preferencesQuery)}>
          {(saved) => <Kinds saved={saved} canMail={canMail} />}
        </Loaded>
      </Section>
      <InThisBrowser />
    </>
  );
}

function Kinds({ saved, canMail }: { saved: InboxPreferences; canMail: boolean }) {
  const [shown, change] = useAtOnce(saved, updatePreferences);
  function set(list: keyof InboxPreferences, kind: InboxKind, included: boolean) {
    const others = shown[list].filter((other) => other !== kind);
    change({ ...shown, [list]: included ? [...others, kind] : others });
  }

  return (
    <RowGroup>
      {(Object.keys(t.kinds) as InboxKind[]).map((kind) => {
        const heard = !shown.muted.includes(kind);
        return (
          <div
            key={kind}
            role="group"
            aria-label={t.kinds[kind]}
            className="flex items-center gap-5 border-b px-4 py-2.5"
          >
            <div className="min-w-0 flex-1">
              <p className="font-medium">{t.kinds[kind]}</p>
              <p className="text-xs text-muted">{t.kindHints[kind]}</p>
            </div>
            <Checkbox label={t.inbox} checked={heard} onChange={(on) => set("muted", kind, !on)} />
            {canMail && (
              <Checkbox
                label={t.email}
                disabled={!heard}
                checked={heard && shown.emailed.includes(kind)}
                onChange={(on) => set("emailed", kind, on)}
              />
            )}
          </div>
        );
      })}
    </RowGroup>
  );
}

function InThisBrowser() {
  // Phones show notifications only through a push service, and no browser does over plain HTTP.
  const possible =
    isSecureContext && "Notification" in window && !/Android|iPhone|iPad/.test(navigator.userAgent);
  const wanted = useBrowserNotifications((choice) => choice.wanted);
  const [permission, setPermission] = useState(possible ? Notification.permission : undefined);
  async function choose(on: boolean) {
    if (on) setPermission(await Notification.requestPermission());
    useBrowserNotifications.setState({ wanted: on });
  }

  return (
    <Section
      title={t.thisBrowser}
      hint={!possible ? t.browserCannot : permission === "denied" ? t.browserDenied : t.browserHint}
    >
      {possible && (
        <Checkbox
          label={t.notifyMe}
          checked={wanted && permission === "granted"}
          onChange={(on) => void choose(on)}
        />
      )}
    </Section>
  );
}
