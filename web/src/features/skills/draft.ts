import type { PutSkillFile, SkillFile, SkillSettings } from "@/api/schema";

export const SKILL_MD = "SKILL.md";

/** Only what was changed, so that it still applies after someone else has saved. */
export interface Draft {
  /** The version that it was begun on. */
  version: number;
  name?: string;
  description?: string;
  content?: string;
  put?: PutSkillFile[];
  removed?: string[];
}

/** A supporting file as the draft has it. */
export interface DraftFile {
  path: string;
  /** Absent for a binary file. */
  text?: string;
  executable: boolean;
  /** Whose bytes it still has. */
  stored?: SkillFile;
  change?: PutSkillFile;
}

export function filesOf(stored: SkillFile[], { put = [], removed = [] }: Partial<Draft> = {}): DraftFile[] {
  const paths = new Set([
    ...stored.map(({ path }) => path).filter((path) => !removed.includes(path)),
    ...put.map(({ path }) => path),
  ]);
  return [...paths].toSorted().map((path) => {
    const change = put.find((file) => file.path === path);
    const old = stored.find((file) => file.path === (change?.renamed_from ?? path));
    const kept = typeof (change?.content ?? change?.content_base64) === "string" ? undefined : old;
    const text = change?.content ?? (kept && !kept.binary ? kept.content : undefined);
    const executable = change?.executable ?? old?.executable ?? text?.startsWith("#!") ?? false;
    return { path, text, executable, stored: kept, change };
  });
}

export function withFile(draft: Draft, file: PutSkillFile): Draft {
  return { ...draft, put: [...(draft.put ?? []).filter(({ path }) => path !== file.path), file] };
}

export function withoutFile(draft: Draft, path: string): Draft {
  const put = draft.put?.filter((file) => file.path !== path);
  return { ...draft, put, removed: [...(draft.removed ?? []), path] };
}

export function withRenamed(draft: Draft, { path, change }: DraftFile, to: string): Draft {
  return withFile(withoutFile(draft, path), {
    ...change,
    path: to,
    renamed_from: change?.renamed_from ?? path,
  });
}

export function settingsOf(stored: SkillFile[], draft: Draft): SkillSettings {
  const { name, description, content, put, removed } = draft;
  const files = (put ?? removed) && filesOf(stored, draft).map(({ path, change }) => change ?? { path });
  return { name, description, content, files };
}
