export interface SkillSearch {
  tab?: "versions";
  version?: number;
  file?: string;
}

export function parseSkillSearch({ tab, version, file }: Record<string, unknown>): SkillSearch {
  return {
    tab: tab === "versions" ? tab : undefined,
    version: Number.isInteger(version) ? Number(version) : undefined,
    file: file === undefined ? undefined : String(file),
  };
}
