import { useMutation, useQuery } from "@tanstack/react-query";
import { useNavigate, useParams, useSearch } from "@tanstack/react-router";
import { Layers, Pencil, X } from "lucide-react";

import { reread } from "@/api/cache";
import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { View } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { t as app } from "@/app/strings";
import { useMe } from "@/features/account/queries";
import { IssueBrowser } from "@/features/board/issue-browser";
import { t as board } from "@/features/board/strings";
import { useIsAdmin } from "@/features/workspace/queries";
import { Button } from "@/ui/button";
import { Confirm } from "@/ui/dialog";
import { MenuItem } from "@/ui/menu";
import { Page } from "@/ui/page";
import { Empty, Loaded, NotFound, toastError } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { viewsQuery } from "./queries";
import { fromStored, isSameView, toStored } from "./saved";
import { t } from "./strings";
import type { IssueView } from "./view";
import { ViewActions } from "./view-actions";
import { ViewForm } from "./view-form";

export function ViewPage() {
  const { id } = useParams({ from: "/views/$id" });
  const query = useQuery(viewsQuery);
  const saved = query.data?.find((view) => view.id === id);
  if (saved) return <SavedView saved={saved} />;
  return (
    <Page title={app.views}>
      <Loaded query={query}>{() => <NotFound />}</Loaded>
    </Page>
  );
}

/** Changes live in the URL until they are saved. They always name a layout, which tells them from none. */
function SavedView({ saved }: { saved: View }) {
  const navigate = useNavigate();
  const search = useSearch({ from: "/views/$id" });
  const stored = fromStored(saved);
  const view = search.layout ? search : stored;
  const [me, isAdmin] = [useMe(), useIsAdmin()];
  const mayChange = saved.owner_id === me.id || isAdmin;
  const show = (next: IssueView) =>
    void navigate({
      to: ".",
      search: isSameView(next, stored) ? {} : { ...next, layout: next.layout ?? "board" },
    });

  const save = useMutation({
    async mutationFn() {
      await write(api.PATCH("/api/views/{id}", { ...byId(saved.id), body: toStored(view) }));
      await reread(viewsQuery);
      await navigate({ to: ".", search: {}, replace: true });
    },
    onError: toastError,
  });

  async function remove() {
    await write(api.DELETE("/api/views/{id}", byId(saved.id)));
    await navigate({ to: "/issues" });
  }
  const edit = () => openOverlay((close) => <ViewForm view={view} saved={saved} onClose={close} />);
  const askToRemove = () =>
    openOverlay((close) => (
      <Confirm
        action={ui.delete}
        question={t.deleteQuestion(saved.name)}
        consequence={t.deleteConsequence}
        run={remove}
        onClose={close}
      />
    ));

  const actions = (
    <>
      {!isSameView(view, stored) && (
        <>
          <Button variant="ghost" onClick={() => show(stored)}>
            {t.reset}
          </Button>
          {mayChange && (
            <Button busy={save.isPending} onClick={() => save.mutate()}>
              {t.saveChanges}
            </Button>
          )}
        </>
      )}
      <ViewActions view={view}>
        <MenuItem icon={Pencil} disabled={!mayChange} onSelect={edit}>
          {t.editView}…
        </MenuItem>
        <MenuItem danger icon={X} disabled={!mayChange} onSelect={askToRemove}>
          {t.deleteView}…
        </MenuItem>
      </ViewActions>
    </>
  );
  return (
    <IssueBrowser
      title={saved.name}
      view={view}
      onChange={show}
      actions={actions}
      empty={<Empty icon={Layers} title={board.noIssues} hint={board.noIssuesHint} />}
    />
  );
}
