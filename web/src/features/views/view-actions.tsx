import { useNavigate } from "@tanstack/react-router";
import { Download, Layers, Trash2 } from "lucide-react";
import type { ReactNode } from "react";

import { api } from "@/api/client";
import { currentWorkspace } from "@/api/session";
import { openOverlay } from "@/app/overlay";
import { useMe } from "@/features/account/queries";
import { t } from "@/features/board/strings";
import { useCommands } from "@/features/commands/registry";
import { resolve } from "@/features/issues/filter";
import { queryOf } from "@/features/issues/lists";
import { dayFromToday } from "@/lib/days";
import { saveFile } from "@/lib/save-file";
import { onDemand } from "@/lib/on-demand";
import { Button } from "@/ui/button";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { toastError } from "@/ui/states";

import { type IssueView, filterOf, isFiltered, orderOf } from "./view";

const ViewForm = onDemand(() => import("./view-form"), "ViewForm");

interface ActionsProps {
  view: IssueView;
  /** A saved view's own items. */
  children?: ReactNode;
}

/** What can be done with the issues of a view as a whole. */
export function ViewActions({ view, children }: ActionsProps) {
  const navigate = useNavigate();
  const me = useMe();
  const save = () => openOverlay((close) => <ViewForm view={view} onClose={close} />);

  async function download() {
    const query = { ...queryOf(resolve(filterOf(view), me.id)), ...orderOf(view), working: view.working };
    const { data } = await api.GET("/api/issues/export", { params: { query }, parseAs: "blob" });
    saveFile(data!, `${currentWorkspace().slug}-issues-${dayFromToday(0)}.csv`);
  }
  const exportCsv = () => void download().catch(toastError);
  const openTrash = () => void navigate({ to: "/trash" });

  useCommands([
    { group: t.view, label: `${t.saveAsView}…`, icon: Layers, run: save },
    { group: t.view, label: t.exportCsv, icon: Download, run: exportCsv },
    { group: t.view, label: t.openTrash, icon: Trash2, run: openTrash },
  ]);
  return (
    <>
      {!children && isFiltered(view) && (
        <Button variant="ghost" className="max-md:hidden" onClick={save}>
          <Layers />
          {t.saveAsView}
        </Button>
      )}
      <Menu>
        <MenuItem icon={Layers} onSelect={save}>
          {t.saveAsView}…
        </MenuItem>
        <MenuItem icon={Download} onSelect={exportCsv}>
          {t.exportCsv}
        </MenuItem>
        <MenuItem icon={Trash2} onSelect={openTrash}>
          {t.openTrash}
        </MenuItem>
        {children && <MenuSeparator />}
        {children}
      </Menu>
    </>
  );
}
