import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";

import { useFoundIssues } from "@/features/issues/search";
import { Dialog } from "@/ui/dialog";
import { Keys } from "@/ui/kbd";
import { type Option, OptionList } from "@/ui/picker";

import { currentCommands } from "./registry";
import { t } from "./strings";

type Entry = Option & { run: () => void };

export function Palette({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  const [search, setSearch] = useState("");
  const [commands] = useState(() => currentCommands().filter(({ available }) => available?.() ?? true));
  const { options, error, searching } = useFoundIssues(search);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);

  const offered = commands.flatMap(({ icon: Icon, keys, label, group, subject, run }, index): Entry[] =>
    Icon && words.every((word) => label.toLowerCase().includes(word))
      ? [
          {
            value: String(index),
            label,
            group: subject?.() ?? group,
            run,
            icon: <Icon className="text-muted" />,
            trailing: keys && <Keys binding={keys} />,
          },
        ]
      : [],
  );
  const found = options.map(({ hit: { identifier, matched_comment_id: comment }, ...option }) => ({
    ...option,
    group: t.issues,
    run: () => void navigate({ to: "/issues/$key", params: { key: identifier }, hash: comment ?? undefined }),
  }));
  const entries = words.length > 0 ? [...offered, ...found] : offered;

  return (
    <Dialog bare title={t.palette} onClose={onClose}>
      <OptionList
        label={t.palette}
        options={entries}
        empty={error?.message ?? (searching ? t.searching : undefined)}
        onSearch={setSearch}
        onPick={(value) => {
          onClose();
          entries.find((entry) => entry.value === value)?.run();
        }}
      />
    </Dialog>
  );
}
