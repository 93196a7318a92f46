import { Globe, Pencil, SquareTerminal, Trash2 } from "lucide-react";
import type { ReactNode } from "react";

import type { McpTransport } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { Confirm } from "@/ui/dialog";
import { Menu, MenuItem } from "@/ui/menu";
import { t as ui } from "@/ui/strings";

import { t } from "./strings";

export function ServerRow({
  name,
  transport,
  children,
}: {
  name: string;
  transport: McpTransport;
  children: ReactNode;
}) {
  const Icon = transport === "http" ? Globe : SquareTerminal;
  return (
    <div role="group" aria-label={name} className="flex min-h-12 items-center gap-3 border-b px-4 py-2">
      <Icon className="text-muted" />
      <span className="truncate font-medium">{name}</span>
      <span className="flex-1 text-xs text-muted max-sm:invisible max-sm:w-0">{t.transports[transport]}</span>
      {children}
    </div>
  );
}

interface ServerMenuProps {
  name: string;
  edit: () => void;
  remove: () => Promise<unknown>;
}

export function ServerMenu({ name, edit, remove }: ServerMenuProps) {
  const ask = () =>
    openOverlay((close) => (
      <Confirm
        action={t.remove}
        question={t.removeQuestion(name)}
        consequence={t.removeConsequence}
        run={remove}
        onClose={close}
      />
    ));
  return (
    <Menu>
      <MenuItem icon={Pencil} onSelect={edit}>
        {ui.edit}
      </MenuItem>
      <MenuItem icon={Trash2} danger onSelect={ask}>
        {t.remove}
      </MenuItem>
    </Menu>
  );
}
