import { useQuery } from "@tanstack/react-query";
import { FileArchive, FolderOpen, LoaderCircle, Monitor, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";

import { api, body, byId } from "@/api/client";
import type { ImportSkill } from "@/api/schema";
import { useMe } from "@/features/account/queries";
import { useMachines } from "@/features/machines/queries";
import { Button } from "@/ui/button";
import { Input } from "@/ui/form";
import { Select } from "@/ui/picker";
import { Badge, Empty, Loaded, toastError } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { base64Of } from "./base64";
import { FileButton } from "./file-button";
import { OUTSIDE } from "./queries";
import { t } from "./strings";

/** The server's limit, checked here so that a wrong folder is not read into memory. */
const MAX_FOLDER_BYTES = 25 * 2 ** 20;

export type Wanted = ImportSkill & { archive?: File };

interface SourceProps {
  onImport: (wanted: Wanted) => void;
  /** What is being imported now. */
  pending?: Wanted;
}

export function FromAddress({ onImport, pending }: SourceProps) {
  return (
    <div className="space-y-1.5">
      <Line
        label={t.sources.address}
        example="github.com/acme/skills/tree/main/pdf"
        action={t.import}
        busy={!!pending}
        onSubmit={(url) => onImport({ url })}
      />
      <p className="text-xs text-muted">{t.addressHint}</p>
    </div>
  );
}

const pack = async (file: File) => ({
  path: file.webkitRelativePath,
  content_base64: await base64Of(file),
});

export function FromUpload({ onImport, pending }: SourceProps) {
  async function importFolder(all: File[]) {
    const chosen = all.filter((file) => !file.webkitRelativePath.includes("/.git/"));
    if (chosen.reduce((sum, file) => sum + file.size, 0) > MAX_FOLDER_BYTES)
      throw new Error(t.folderTooLarge);
    onImport({ files: await Promise.all(chosen.map(pack)) });
  }
  return (
    <div className="space-y-4 rounded-lg border bg-sunken px-4 py-8 text-center">
      <p className="text-soft">{t.uploadHint}</p>
      <div className="flex flex-wrap items-center justify-center gap-2">
        <FileButton folder onFiles={(files) => importFolder(files).catch(toastError)}>
          <Button disabled={!!pending}>
            <FolderOpen />
            {t.chooseFolder}
          </Button>
        </FileButton>
        <FileButton accept=".skill,.zip,.md" onFiles={([archive]) => archive && onImport({ archive })}>
          <Button disabled={!!pending}>
            <FileArchive />
            {t.chooseFile}
          </Button>
        </FileButton>
        {pending && <LoaderCircle role="status" aria-label={ui.loading} className="animate-spin" />}
      </div>
    </div>
  );
}

export function FromCatalogue({ onImport, pending }: SourceProps) {
  const [q, setQ] = useState("");
  const found = useQuery({
    queryKey: ["skills", "search", q],
    queryFn: () => body(api.GET("/api/skills/search", { params: { query: { q } } })),
    enabled: q !== "",
    ...OUTSIDE,
  });
  return (
    <>
      <Line label={t.searchLabel} example={t.searchLabel} action={t.search} onSubmit={setQ} />
      {q && (
        <Loaded query={found}>
          {(skills) => (
            <Offers none={ui.noMatches}>
              {skills.map(({ url, name, description, source, repo, install_count }) => (
                <Offer
                  key={url}
                  name={name}
                  note={description || repo || url}
                  busy={pending && pending.url === url}
                  onImport={() => onImport({ url })}
                >
                  {typeof install_count === "number" && (
                    <span className="text-xs text-muted max-md:hidden">{t.installs(install_count)}</span>
                  )}
                  <Badge>{source}</Badge>
                </Offer>
              ))}
            </Offers>
          )}
        </Loaded>
      )}
    </>
  );
}

export function FromMachine({ onImport, pending }: SourceProps) {
  const me = useMe();
  const mine = useMachines().filter(({ owner_id, status }) => owner_id === me.id && status === "online");
  const [chosen, choose] = useState<string>();
  const machine_id = chosen ?? mine[0]?.id ?? "";
  const found = useQuery({
    queryKey: ["machines", machine_id, "skills"],
    queryFn: () => body(api.GET("/api/machines/{id}/skills", byId(machine_id))),
    enabled: machine_id !== "",
    ...OUTSIDE,
  });
  if (!machine_id) return <Empty icon={Monitor} title={t.noMachine} hint={t.noMachineHint} />;
  return (
    <>
      <Select
        label={t.sources.machine}
        options={mine.map(({ id, name }) => ({ value: id, label: name, icon: <Monitor /> }))}
        value={machine_id}
        onPick={choose}
      />
      <Loaded query={found}>
        {(skills) => (
          <Offers none={t.noneOnMachine}>
            {skills.map(({ path, name }) => (
              <Offer
                key={path}
                name={name}
                note={path}
                busy={pending && pending.skill === path}
                onImport={() => onImport({ machine_id, skill: path })}
              />
            ))}
          </Offers>
        )}
      </Loaded>
    </>
  );
}

interface LineProps {
  label: string;
  example: string;
  action: string;
  busy?: boolean;
  onSubmit: (text: string) => void;
}

function Line({ label, example, action, busy, onSubmit }: LineProps) {
  const [text, setText] = useState("");
  return (
    <form
      className="flex items-center gap-2"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(text.trim());
      }}
    >
      <Input autoFocus aria-label={label} placeholder={example} value={text} onValue={setText} />
      <Button type="submit" variant="primary" busy={busy} disabled={!text.trim()}>
        {action}
      </Button>
    </form>
  );
}

function Offers({ none, children }: { none: string; children: ReactNode[] }) {
  if (children.length === 0) return <Empty icon={SearchX} title={none} />;
  return <ul className="card max-h-[45dvh] divide-y overflow-y-auto">{children}</ul>;
}

interface OfferProps {
  name: string;
  note: string;
  /** Absent unless something is being imported, and true if that is this one. */
  busy?: boolean;
  onImport: () => void;
  children?: ReactNode;
}

function Offer({ name, note, busy, onImport, children }: OfferProps) {
  return (
    <li className="flex items-center gap-3 px-3 py-2">
      <span className="min-w-0 flex-1">
        <span className="block truncate font-medium">{name}</span>
        <span className="block truncate text-xs text-muted">{note}</span>
      </span>
      {children}
      <Button aria-label={`${t.import} ${name}`} busy={busy} disabled={busy === false} onClick={onImport}>
        {t.import}
      </Button>
    </li>
  );
}
