import { Dialog } from "@/ui/dialog";
import { Keys } from "@/ui/kbd";

import { currentCommands } from "./registry";
import { t } from "./strings";

export function Shortcuts({ onClose }: { onClose: () => void }) {
  const commands = currentCommands();
  const groups = new Set(commands.filter((command) => command.keys).map((command) => command.group));
  return (
    <Dialog title={t.shortcuts} onClose={onClose}>
      <div className="gap-10 md:columns-2">
        {[...groups].map((group) => (
          <section key={group} className="mb-4 break-inside-avoid">
            <h3 className="mb-1 text-xs font-medium text-muted">{group}</h3>
            {commands.map(
              (command) =>
                command.group === group &&
                command.keys && (
                  <div key={command.keys} className="flex h-7 items-center justify-between">
                    {command.label}
                    <Keys binding={command.keys} />
                  </div>
                ),
            )}
          </section>
        ))}
      </div>
    </Dialog>
  );
}
