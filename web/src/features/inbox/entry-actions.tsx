import { AlarmClock, Archive, ArchiveRestore, Mail, MailOpen } from "lucide-react";
import { useRef } from "react";
import { toast } from "sonner";

import type { InboxEntry, UpdateInbox } from "@/api/schema";
import { useCommands } from "@/features/commands/registry";
import { useNow } from "@/lib/hooks";
import { IconButton } from "@/ui/button";
import { Picker } from "@/ui/picker";

import { type Snooze, formatReturn, snoozeTimes } from "./snooze-times";
import { t } from "./strings";
import { useTriage } from "./triage";

interface EntryActionsProps {
  entry: InboxEntry;
  /** Called when the entry leaves its folder. */
  onLeave: () => void;
}

export function EntryActions({ entry, onLeave }: EntryActionsProps) {
  const triage = useTriage();
  const snoozeButton = useRef<HTMLButtonElement>(null);
  const times = snoozeTimes(new Date(useNow(30_000)));
  const { id, unread, archived, snoozed_until } = entry;
  const name = entry.identifier ?? entry.title;

  function move(marks: UpdateInbox, done: string) {
    triage({ ids: [id], ...marks });
    const undo = () => triage({ ids: [id], unread, archived, snoozed_until: snoozed_until ?? null });
    toast(done, { id: "inbox", action: { label: t.undo, onClick: undo } });
    onLeave();
  }

  const read = {
    label: unread ? t.markRead : t.markUnread,
    icon: unread ? MailOpen : Mail,
    keys: "u",
    run: () => triage({ ids: [id], unread: !unread }),
  };
  const snooze = { label: t.snooze, icon: AlarmClock, keys: "h", run: () => snoozeButton.current?.click() };
  const restore = {
    label: t.restore,
    icon: ArchiveRestore,
    keys: "y",
    run: () => move({ archived: false, snoozed_until: null }, t.restored(name)),
  };
  const archive = {
    label: t.archive,
    icon: Archive,
    keys: "y",
    run: () => move({ archived: true }, t.archived(name)),
  };
  const file = archived || snoozed_until ? restore : archive;
  const group = t.inbox;
  useCommands([
    { group, ...read },
    { group, ...snooze },
    { group, ...file },
  ]);

  return (
    <>
      <IconButton icon={read.icon} label={read.label} onClick={read.run} />
      <Picker
        label={t.snooze}
        trigger={<IconButton ref={snoozeButton} icon={snooze.icon} label={snooze.label} />}
        options={(Object.keys(times) as Snooze[]).map((value) => ({
          value,
          label: t.snoozes[value],
          trailing: <span className="text-xs text-muted">{formatReturn(times[value])}</span>,
        }))}
        onPick={(choice) => move({ snoozed_until: times[choice] }, t.snoozed(name))}
      />
      <IconButton icon={file.icon} label={file.label} onClick={file.run} />
    </>
  );
}
