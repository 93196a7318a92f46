import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Unplug } from "lucide-react";

import { reread } from "@/api/cache";
import { api, byId } from "@/api/client";
import type { UpdatePullRequestSettings } from "@/api/schema";
import { useIsAdmin } from "@/features/workspace/queries";
import { RowGroup, Section } from "@/ui/page";
import { Callout, Loaded } from "@/ui/states";
import { SwitchRow } from "@/ui/switch-row";

import { gitHostsQuery, pullRequestSettingsQuery } from "./queries";
import { t } from "./strings";

/** What a project lets Muster do at its Git host, beyond reading. */
export function PullRequestOptIns({ project }: { project: string }) {
  const isAdmin = useIsAdmin();
  const unconnected = useQuery(gitHostsQuery).data?.length === 0;
  async function save(body: UpdatePullRequestSettings) {
    await api.PATCH("/api/projects/{id}/pull-request-settings", { ...byId(project), body });
    await reread(pullRequestSettingsQuery(project));
  }
  const connect = (
    <>
      {t.needsHost}{" "}
      <Link to="/settings/{-$section}" params={{ section: "git" }} className="text-link-inline font-normal">
        {t.connect}
      </Link>
    </>
  );
  return (
    <Section title={t.pullRequests} hint={isAdmin ? t.optInsHint : `${t.optInsHint} ${t.adminsOnly}`}>
      {unconnected && <Callout tone="neutral" icon={Unplug} title={connect} />}
      <Loaded query={useQuery(pullRequestSettingsQuery(project))}>
        {(settings) => (
          <RowGroup>
            {(["open", "relay_ci_failures", "relay_comments"] as const).map((name) => (
              <SwitchRow
                key={name}
                {...t.optIns[name]}
                disabled={!isAdmin}
                checked={settings[name]}
                save={(on) => save({ [name]: on })}
              />
            ))}
          </RowGroup>
        )}
      </Loaded>
    </Section>
  );
}
