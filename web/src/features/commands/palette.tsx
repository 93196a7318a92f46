import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";

import { StatusIcon } from "@/features/issues/icons";
import { issueQuery, loadedIssues } from "@/features/issues/queries";
import { Dialog } from "@/ui/dialog";
import { Keys } from "@/ui/kbd";
import { type Option, OptionList } from "@/ui/picker";

import { currentCommands } from "./registry";
import { t } from "./strings";

const MOST_ISSUES = 8;

export function Palette({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  const [search, setSearch] = useState("");
  const [commands] = useState(currentCommands);
  const [loaded] = useState(loadedIssues);
  const key = search.trim().toUpperCase();
  const named = useQuery({ ...issueQuery(key), enabled: /^\w+-\d+$/.test(key) }).data;
  const issues = named ? [named, ...loaded.filter(({ id }) => id !== named.id)] : loaded;

  const entries: (Option & { run: () => void })[] = commands.flatMap(({ icon: Icon, keys, ...command }) =>
    Icon
      ? {
          ...command,
          value: command.label,
          icon: <Icon className="text-muted" />,
          trailing: keys && <Keys binding={keys} />,
        }
      : [],
  );
  const wanted = search.trim().toLowerCase();
  const found = issues
    .map((issue) => ({ issue, label: `${issue.identifier}  ${issue.title}` }))
    .filter(({ label }) => wanted && label.toLowerCase().includes(wanted));
  for (const { issue, label } of found.slice(0, MOST_ISSUES)) {
    entries.push({
      value: issue.id,
      label,
      group: t.issues,
      icon: <StatusIcon status={issue.status_category} />,
      run: () => void navigate({ to: "/issues/$key", params: { key: issue.identifier } }),
    });
  }

  return (
    <Dialog bare title={t.palette} onClose={onClose}>
      <OptionList
        label={t.palette}
        options={entries}
        onSearch={setSearch}
        onPick={(value) => {
          onClose();
          entries.find((entry) => entry.value === value)?.run();
        }}
      />
    </Dialog>
  );
}
