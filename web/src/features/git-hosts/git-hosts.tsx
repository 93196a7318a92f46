import { useMutation, useQuery } from "@tanstack/react-query";
import { FolderGit2, GitPullRequest, KeyRound, Plus, RefreshCw, Unplug, Webhook } from "lucide-react";

import { reread } from "@/api/cache";
import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { GitHost } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { useIsAdmin } from "@/features/workspace/queries";
import { Button, IconButton } from "@/ui/button";
import { Clamped } from "@/ui/clamped";
import { Confirm } from "@/ui/dialog";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { RowGroup, Section } from "@/ui/page";
import { Badge, Empty, Loaded, toastError } from "@/ui/states";
import { Ago } from "@/ui/time";

import { ConnectDialog, WebhookDialog } from "./connect-dialog";
import { PROVIDERS } from "./providers";
import { gitHostsQuery } from "./queries";
import { t } from "./strings";

export function GitHosts() {
  const isAdmin = useIsAdmin();
  const connect = isAdmin && (
    <Button onClick={() => openOverlay((close) => <ConnectDialog onClose={close} />)}>
      <Plus />
      {t.connect}
    </Button>
  );
  return (
    <Section title={t.hosts} hint={isAdmin ? t.hostsHint : `${t.hostsHint} ${t.adminsOnly}`} action={connect}>
      {/* A reading that changes nothing has no event, so its time is asked for. */}
      <Loaded query={useQuery({ ...gitHostsQuery, staleTime: 0, refetchInterval: 60_000 })}>
        {(hosts) =>
          hosts.length === 0 ? (
            <RowGroup>
              <Empty icon={GitPullRequest} title={t.none} hint={t.noneHint} />
            </RowGroup>
          ) : (
            hosts.map((host) => <HostCard key={host.id} host={host} isAdmin={isAdmin} />)
          )
        }
      </Loaded>
    </Section>
  );
}

function HostCard({ host, isAdmin }: { host: GitHost; isAdmin: boolean }) {
  const { id, provider, url, account, auth, repositories, last_webhook_at: webhook } = host;
  const sync = useMutation({
    mutationFn: () => api.POST("/api/git-hosts/{id}/sync", byId(id)).then(() => reread(gitHostsQuery)),
    onError: toastError,
  });
  const failing = repositories.some(({ problem }) => problem);
  const address = url.replace(/^https:\/\//, "");
  return (
    <div role="group" aria-label={address} className="card divide-y">
      <div className="flex items-center gap-1 py-3 pr-2 pl-4">
        <div className="min-w-0 flex-1">
          <div className="flex items-center gap-2">
            <h3 className="truncate font-semibold">{address}</h3>
            <Badge tone={failing ? "danger" : "success"}>{failing ? t.failing : t.connected}</Badge>
          </div>
          <p className="text-xs text-muted">
            {[PROVIDERS[provider].name, t.auths[auth], account].join(" · ")}
          </p>
        </div>
        <IconButton
          icon={RefreshCw}
          label={t.sync}
          disabled={sync.isPending}
          className="disabled:*:animate-spin"
          onClick={() => sync.mutate()}
        />
        {isAdmin && <HostMenu host={host} address={address} />}
      </div>
      <ul className="space-y-2 px-4 py-3">
        {repositories.length === 0 && <li className="text-muted">{t.noRepositories}</li>}
        {repositories.map(({ path, synced_at: synced, problem }) => (
          <li key={path}>
            <div className="flex items-center gap-2">
              <FolderGit2 className="size-3.5 text-muted" />
              <span className="flex-1 truncate">{path}</span>
              <span className="text-xs text-muted">
                {synced ? t.read : t.notRead} {synced && <Ago instant={synced} />}
              </span>
            </div>
            {problem && (
              <p className="pl-5.5 text-xs wrap-anywhere text-danger">
                <Clamped>{problem}</Clamped>
              </p>
            )}
          </li>
        ))}
      </ul>
      <p className="flex gap-2 px-4 py-2.5 text-xs text-muted">
        <Webhook className="mt-px size-3.5" />
        <span>
          {webhook ? t.lastWebhook : t.polling} {webhook && <Ago instant={webhook} />}
        </span>
      </p>
    </div>
  );
}

function HostMenu({ host, address }: { host: GitHost; address: string }) {
  async function rotate() {
    const renewed = await write(api.POST("/api/git-hosts/{id}/rotate-webhook-secret", byId(host.id)));
    openOverlay((close) => <WebhookDialog host={renewed} title={t.setUpWebhook} onClose={close} />);
  }
  function askToRotate() {
    let rotated = false;
    const run = () => rotate().then(() => (rotated = true));
    // By then the secret's dialog has taken this one's place, and must stay.
    openOverlay((close) => (
      <Confirm
        action={t.rotate}
        question={t.rotateQuestion}
        consequence={t.rotateConsequence}
        run={run}
        onClose={() => rotated || close()}
      />
    ));
  }
  const askToDisconnect = () =>
    openOverlay((close) => (
      <Confirm
        action={t.disconnect}
        question={t.disconnectQuestion(address)}
        consequence={t.disconnectConsequence}
        run={() => write(api.DELETE("/api/git-hosts/{id}", byId(host.id)))}
        onClose={close}
      />
    ));
  return (
    <Menu>
      <MenuItem icon={Webhook} onSelect={askToRotate}>
        {t.setUpWebhook}
      </MenuItem>
      <MenuItem
        icon={KeyRound}
        onSelect={() => openOverlay((close) => <ConnectDialog host={host} onClose={close} />)}
      >
        {t.replaceCredentials}
      </MenuItem>
      <MenuSeparator />
      <MenuItem icon={Unplug} danger onSelect={askToDisconnect}>
        {t.disconnect}
      </MenuItem>
    </Menu>
  );
}
