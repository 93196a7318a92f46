import { Link, useNavigate, useSearch } from "@tanstack/react-router";
import clsx from "clsx";
import {
  Download,
  FileBox,
  FilePlus,
  FileTerminal,
  FileText,
  Folder,
  Pencil,
  Trash2,
  Upload,
} from "lucide-react";
import { useState } from "react";

import { api, body } from "@/api/client";
import type { Skill, SkillFile } from "@/api/schema";
import { Markdown } from "@/features/markdown/markdown";
import { formatBytes } from "@/lib/format";
import { saveFile } from "@/lib/save-file";
import { Button, IconButton } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Checkbox, Field, Form, Input } from "@/ui/form";
import { Empty, toastError } from "@/ui/states";

import { base64Of } from "./base64";
import { CodeEditor, isMarkdown } from "./code-editor";
import { type Draft, type DraftFile, SKILL_MD, filesOf, withFile, withRenamed, withoutFile } from "./draft";
import { FileButton } from "./file-button";
import { t } from "./strings";

/** In Base64 it must fit in one request, and in the browser's storage. */
const MAX_UPLOAD_BYTES = 1_000_000;
const FRONT_MATTER = /^---\r?\n.*?\n---\r?\n/s;

const folderOf = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);
const nameOf = (path: string) => path.slice(folderOf(path).length);

interface FilesProps {
  skill: Skill;
  draft: Draft;
  onChange: (draft: Draft) => void;
}

export function Files({ skill, draft, onChange }: FilesProps) {
  const navigate = useNavigate({ from: "/skills/$id" });
  const wanted = useSearch({ from: "/skills/$id" }).file;
  const [naming, setNaming] = useState<{ file?: DraftFile }>();
  const main: DraftFile = { path: SKILL_MD, text: draft.content ?? skill.content, executable: false };
  const files = [main, ...filesOf(skill.files, draft)];
  const open = files.find(({ path }) => path === wanted) ?? main;

  async function show(next: Draft, path: string) {
    onChange(next);
    await navigate({ search: { file: path }, replace: true });
  }

  async function name(path: string) {
    const renamed = naming?.file;
    if (files.some((file) => file.path !== renamed?.path && file.path.toLowerCase() === path.toLowerCase()))
      throw new Error(t.pathTaken);
    await show(renamed ? withRenamed(draft, renamed, path) : withFile(draft, { path, content: "" }), path);
    setNaming(undefined);
  }

  async function upload(file: File) {
    if (file.size > MAX_UPLOAD_BYTES) throw new Error(t.tooLargeToUpload);
    const text = await file.text();
    if (file.name.toUpperCase() === SKILL_MD.toUpperCase())
      return show({ ...draft, content: text }, SKILL_MD);
    // Text that lost a byte order mark in decoding is sent as bytes too.
    const isText = !/[\0\ufffd]/.test(text) && new Blob([text]).size === file.size;
    const content = isText ? { content: text } : { content_base64: await base64Of(file) };
    await show(withFile(draft, { path: file.name, ...content }), file.name);
  }

  return (
    <div className="card grid overflow-hidden md:grid-cols-[15rem_1fr]">
      <div className="flex min-w-0 flex-col bg-sunken max-md:border-b md:border-r">
        <div className="flex h-10 shrink-0 items-center border-b pr-1.5 pl-3">
          <span className="mr-auto text-xs text-muted">{t.fileCount(files.length)}</span>
          {skill.can_edit && (
            <>
              <FileButton onFiles={([file]) => file && upload(file).catch(toastError)}>
                <IconButton icon={Upload} label={t.uploadFile} />
              </FileButton>
              <IconButton icon={FilePlus} label={t.newFile} onClick={() => setNaming({})} />
            </>
          )}
        </div>
        <nav aria-label={t.files} className="max-h-40 overflow-y-auto p-1.5 md:max-h-[70dvh]">
          {[...new Set(files.map(({ path }) => folderOf(path)))].map((folder) => (
            <div key={folder} className={clsx(folder && "[&>a]:pl-5")}>
              {folder && (
                <p title={folder} className="mt-1 flex h-7 items-center gap-2 px-1.5 text-muted">
                  <Folder className="size-3.5" />
                  <span className="truncate">{folder.slice(0, -1)}</span>
                </p>
              )}
              {files
                .filter(({ path }) => folderOf(path) === folder)
                .map((file) => (
                  <FileLink
                    key={file.path}
                    file={file}
                    isOpen={file === open}
                    isChanged={file === main ? draft.content !== undefined : !!file.change}
                  />
                ))}
            </div>
          ))}
        </nav>
      </div>
      <OpenFile
        key={open.path}
        file={open}
        readOnly={!skill.can_edit}
        onEdit={(change) =>
          onChange(
            open === main
              ? { ...draft, ...change }
              : withFile(draft, { ...open.change, path: open.path, ...change }),
          )
        }
        onRename={() => setNaming({ file: open })}
        onRemove={() => void show(withoutFile(draft, open.path), SKILL_MD)}
      />
      {naming && <PathDialog path={naming.file?.path} submit={name} onClose={() => setNaming(undefined)} />}
    </div>
  );
}

function FileLink({ file, isOpen, isChanged }: { file: DraftFile; isOpen: boolean; isChanged: boolean }) {
  const Icon = file.executable ? FileTerminal : file.text === undefined ? FileBox : FileText;
  return (
    <Link
      from="/skills/$id"
      search={{ file: file.path }}
      replace
      title={file.path}
      aria-label={file.path}
      className={clsx(
        "flex h-7 items-center gap-2 rounded-md px-1.5",
        isOpen ? "bg-pressed" : "hover:bg-hover",
      )}
    >
      <Icon className="size-3.5 text-muted" />
      <span className="flex-1 truncate">{nameOf(file.path)}</span>
      {isChanged && <span className="size-1.5 shrink-0 rounded-full bg-accent" />}
    </Link>
  );
}

interface OpenFileProps {
  file: DraftFile;
  readOnly: boolean;
  onEdit: (change: { content: string } | { executable: boolean }) => void;
  onRename: () => void;
  onRemove: () => void;
}

function OpenFile({
  file: { path, text, executable, stored },
  readOnly,
  onEdit,
  onRename,
  onRemove,
}: OpenFileProps) {
  const [previewing, setPreviewing] = useState(false);
  return (
    <div className="min-w-0">
      <div className="flex h-10 items-center gap-1 border-b pr-1.5 pl-3">
        <span className="mr-auto truncate font-mono text-xs">{path}</span>
        {isMarkdown(path) && text !== undefined && (
          <Button variant="pill" aria-pressed={previewing} onClick={() => setPreviewing(!previewing)}>
            {t.preview}
          </Button>
        )}
        {!readOnly && path !== SKILL_MD && (
          <>
            {!isMarkdown(path) && (
              <div className="mr-2 shrink-0 text-xs">
                <Checkbox
                  label={t.executable}
                  checked={executable}
                  onChange={(checked) => onEdit({ executable: checked })}
                />
              </div>
            )}
            <IconButton icon={Pencil} label={t.renameFile} onClick={onRename} />
            <IconButton icon={Trash2} label={t.removeFile} onClick={onRemove} />
          </>
        )}
      </div>
      {text === undefined ? (
        <Empty icon={FileBox} title={t.binary} hint={stored && formatBytes(stored.size)}>
          {stored && (
            <Button onClick={() => download(stored).catch(toastError)}>
              <Download />
              {t.download}
            </Button>
          )}
        </Empty>
      ) : previewing ? (
        <div className="min-h-96 p-5">
          <Markdown>{text.replace(FRONT_MATTER, "")}</Markdown>
        </div>
      ) : (
        <CodeEditor
          path={path}
          value={text}
          hint={path === SKILL_MD ? t.contentHint : undefined}
          readOnly={readOnly}
          onChange={(content) => onEdit({ content })}
        />
      )}
    </div>
  );
}

async function download({ id, skill_id, path }: SkillFile) {
  const params = { path: { id: skill_id, file_id: id } };
  const bytes = await body(api.GET("/api/skills/{id}/files/{file_id}", { params, parseAs: "blob" }));
  saveFile(bytes, nameOf(path));
}

interface PathDialogProps {
  /** Absent for a new file. */
  path?: string;
  submit: (path: string) => Promise<void>;
  onClose: () => void;
}

function PathDialog({ path, submit, onClose }: PathDialogProps) {
  const [value, setValue] = useState(path ?? "");
  return (
    <Dialog title={path ? t.renameFile : t.newFile} onClose={onClose}>
      <Form action={path ? t.rename : t.add} disabled={!value.trim()} submit={() => submit(value.trim())}>
        <Field label={t.path} hint={t.pathHint}>
          <Input
            autoFocus
            placeholder="scripts/check.sh"
            className="font-mono"
            value={value}
            onValue={setValue}
          />
        </Field>
      </Form>
    </Dialog>
  );
}
