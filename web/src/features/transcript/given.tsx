import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";

import type { Given } from "@/api/schema";

import { t } from "./strings";

export function givenSummary({ instruction_files: files, skills }: Given): string {
  return [files.length > 0 && t.fileCount(files.length), skills.length > 0 && t.skillCount(skills.length)]
    .filter(Boolean)
    .join(" · ");
}

/** What the CLI had beside the prompt. */
export function GivenList({ given }: { given: Given }) {
  return (
    <dl className="grid gap-x-4 gap-y-1.5 border-b p-3 text-xs/5 empty:hidden md:grid-cols-[auto_1fr]">
      <Entries label={t.instructionFiles}>
        {given.instruction_files.map(({ path, sha256 }) => (
          <div key={path} className="font-mono wrap-anywhere">
            {path}{" "}
            <span title={`SHA-256 ${sha256}`} className="text-muted">
              {sha256.slice(0, 8)}
            </span>
          </div>
        ))}
      </Entries>
      <Entries label={t.skills}>
        {given.skills.map(({ id, name, version }, index) => (
          <div key={id} title={given.skill_paths[index]}>
            <Link
              to="/skills/$id"
              params={{ id }}
              search={{ tab: "versions", version }}
              className="text-link-inline"
            >
              {name}
            </Link>{" "}
            <span className="text-muted">{t.version(version)}</span>
          </div>
        ))}
      </Entries>
    </dl>
  );
}

function Entries({ label, children }: { label: string; children: ReactNode[] }) {
  if (children.length === 0) return null;
  return (
    <>
      <dt className="text-muted">{label}</dt>
      <dd>{children}</dd>
    </>
  );
}
