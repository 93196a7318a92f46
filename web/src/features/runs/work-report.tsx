import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import type { ReactNode } from "react";

import { api, body } from "@/api/client";
import type { ChangedFile, OutputFile, Work } from "@/api/schema";
import { formatBytes } from "@/lib/format";
import { saveFile } from "@/lib/save-file";
import { IconButton } from "@/ui/button";
import { Disclosure } from "@/ui/disclosure";
import { toastError } from "@/ui/states";

import { ChangeIcon, LineCounts } from "./file-change";
import { t } from "./strings";

const FEW = 5;

export function WorkReport({ runId, work }: { runId: string; work: Work }) {
  const {
    changed_files: changed,
    changed_file_count: count,
    added_files: added,
    left_out: leftOut,
    outputs,
  } = work;
  const total = (side: "additions" | "deletions") =>
    changed.reduce((sum, file) => sum + (file[side] ?? 0), 0);
  return (
    <>
      {count > 0 && (
        <Disclosure
          startOpen={count <= FEW}
          summary={
            <>
              {t.filesChanged(count)}
              {work.commit && count === changed.length && (
                <LineCounts additions={total("additions")} deletions={total("deletions")} />
              )}
            </>
          }
        >
          <ul>
            {changed.map((file) => (
              <Change key={file.path} file={file} counted={Boolean(work.commit)} />
            ))}
          </ul>
          {count > changed.length && (
            <p className="text-xs text-muted">{t.moreFiles(count - changed.length)}</p>
          )}
        </Disclosure>
      )}
      {added.length > 0 && (
        <Disclosure summary={t.addedByMuster(added.length)}>
          <ul>
            {added.map((path) => (
              <FileRow key={path} path={path} />
            ))}
          </ul>
        </Disclosure>
      )}
      {leftOut.length > 0 && (
        <Disclosure summary={(work.commit ? t.leftOut : t.withheld)(leftOut.length)}>
          <ul>
            {leftOut.map(({ path, reason }) => (
              <FileRow key={path} path={path}>
                {t.leftOutReasons[reason]}
              </FileRow>
            ))}
          </ul>
          <p className="text-xs text-muted">{t.leftOutHint}</p>
        </Disclosure>
      )}
      {outputs.length > 0 && (
        <Disclosure startOpen={outputs.length <= FEW} summary={t.outputs(outputs.length)}>
          <ul>
            {outputs.map((file) => (
              <Output key={file.path} runId={runId} file={file} />
            ))}
          </ul>
        </Disclosure>
      )}
    </>
  );
}

function FileRow({ path, icon, children }: { path: string; icon?: ReactNode; children?: ReactNode }) {
  return (
    <li className="flex min-h-6 items-center gap-1.5 text-xs text-muted">
      {icon}
      <span className="min-w-0 flex-1 font-mono wrap-anywhere text-soft">{path}</span>
      {children}
    </li>
  );
}

function Change({
  file: { path, change, additions, deletions },
  counted,
}: {
  file: ChangedFile;
  counted: boolean;
}) {
  return (
    <FileRow path={path} icon={<ChangeIcon change={change} />}>
      {typeof additions === "number" ? (
        <LineCounts additions={additions} deletions={deletions ?? 0} />
      ) : (
        counted && t.binary
      )}
    </FileRow>
  );
}

function Output({ runId, file: { path, size_bytes } }: { runId: string; file: OutputFile }) {
  const download = useMutation({ mutationFn: () => saveOutput(runId, path), onError: toastError });
  return (
    <FileRow path={path}>
      {formatBytes(size_bytes)}
      <IconButton
        icon={Download}
        label={t.download(path)}
        disabled={download.isPending}
        onClick={() => download.mutate()}
      />
    </FileRow>
  );
}

async function saveOutput(id: string, path: string) {
  const bytes = await body(
    api.GET("/api/tasks/{id}/output", { params: { path: { id }, query: { path } }, parseAs: "blob" }),
  );
  // An agent wrote it: with its own type, it could be opened as a page of this origin.
  saveFile(new Blob([bytes ?? ""], { type: "application/octet-stream" }), path.split("/").at(-1)!);
}
