import { useQuery } from "@tanstack/react-query";
import { Plug, Plus } from "lucide-react";
import { useState } from "react";

import { api, body, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { LibraryServer, McpConfig } from "@/api/schema";
import { currentWorkspace } from "@/api/session";
import { openOverlay } from "@/app/overlay";
import { useIsAdmin } from "@/features/workspace/queries";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Checkbox } from "@/ui/form";
import { RowGroup, Section } from "@/ui/page";
import { Badge, Empty, Loaded } from "@/ui/states";

import { libraryQuery, serverOf } from "./queries";
import { ServerForm } from "./server-form";
import { ServerMenu, ServerRow } from "./server-row";
import { t } from "./strings";

const SERVER = "/api/workspaces/{id}/mcp-servers/{server_id}";
const inLibrary = ({ workspace_id, id }: LibraryServer) => serverOf(workspace_id, id);
const edit = (server?: LibraryServer) => openOverlay((close) => <Editor server={server} onClose={close} />);

export function Library() {
  const isAdmin = useIsAdmin();
  const add = isAdmin && (
    <Button onClick={() => edit()}>
      <Plus />
      {t.add}
    </Button>
  );
  return (
    <Section title={t.title} hint={t.libraryHint} action={add}>
      <Loaded query={useQuery(libraryQuery)}>
        {(servers) => (
          <RowGroup>
            {servers.length === 0 && <Empty icon={Plug} title={t.none} hint={t.noneHint} />}
            {servers.map((server) => (
              <ServerRow key={server.id} {...server}>
                {server.shared && <Badge>{t.shared}</Badge>}
                <span className="shrink-0 text-xs text-muted">{t.agents(server.agent_count)}</span>
                {isAdmin && (
                  <ServerMenu
                    name={server.name}
                    edit={() => edit(server)}
                    remove={() => write(api.DELETE(SERVER, inLibrary(server)))}
                  />
                )}
              </ServerRow>
            ))}
          </RowGroup>
        )}
      </Loaded>
    </Section>
  );
}

function Editor({ server, onClose }: { server?: LibraryServer; onClose: () => void }) {
  const [shared, setShared] = useState(server?.shared ?? false);
  const once = useIdempotency();
  const stored = useQuery({
    queryKey: ["mcp-config", server?.id],
    queryFn: (): McpConfig | Promise<McpConfig> =>
      server ? body(api.GET(`${SERVER}/config`, inLibrary(server))) : {},
    gcTime: 0,
  });
  async function save(name: string, config: McpConfig) {
    await once({ name, config, shared }, (request) =>
      server
        ? write(api.PUT(SERVER, { ...inLibrary(server), body: request.body }))
        : write(api.POST("/api/workspaces/{id}/mcp-servers", { ...byId(currentWorkspace().id), ...request })),
    );
    onClose();
  }
  return (
    <Dialog title={server ? t.edit(server.name) : t.add} onClose={onClose}>
      <Loaded query={stored}>
        {(config) => (
          <ServerForm name={server?.name} config={config} submit={save}>
            <Checkbox label={t.share} checked={shared} onChange={setShared} />
          </ServerForm>
        )}
      </Loaded>
    </Dialog>
  );
}
