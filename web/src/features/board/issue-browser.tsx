import { ListFilter, Plus } from "lucide-react";
import { type ReactNode, Suspense, useEffect } from "react";

import { useMe } from "@/features/account/queries";
import { openNewIssue, usePagePreset } from "@/features/issues/new-issue";
import { type Filter, presetOf, resolve } from "@/features/issues/filter";
import { t as issues } from "@/features/issues/strings";
import { Toolbar } from "@/features/views/toolbar";
import {
  type IssueView,
  arrangementOf,
  filterOf,
  isFiltered,
  orderOf,
  withoutFilters,
} from "@/features/views/view";
import { useIsPhone } from "@/lib/hooks";
import { onDemand } from "@/lib/on-demand";
import { Button } from "@/ui/button";
import { Page } from "@/ui/page";
import { Empty, Failed, Loading } from "@/ui/states";

import { BulkBar } from "./bulk-bar";
import { Columns } from "./columns";
import { useGroups } from "./groups";
import { PhoneList } from "./phone-list";
import { clearPicked } from "./selection";
import { t } from "./strings";

const List = onDemand(() => import("./list"), "List");
const Table = onDemand(() => import("./table"), "Table");
const Swimlanes = onDemand(() => import("./swimlanes"), "Swimlanes");

/** Awaited before the first render: React would hold a layout back for a while once it had suspended. */
export async function loadLayout(view: IssueView) {
  const { layout, lanes } = arrangementOf(view);
  await { board: lanes && Swimlanes, list: List, table: Table }[layout]?.preload?.();
}

interface BrowserProps {
  title: string;
  view: IssueView;
  onChange: (view: IssueView) => void;
  /** What the page itself is about. It is not shown as a filter, and cannot be cleared. */
  scope?: Filter;
  /** For the page's header. */
  actions?: ReactNode;
  /** For the start of the toolbar. */
  tabs?: ReactNode;
  /** Above the issues. */
  banner?: ReactNode;
  /** Shown if there are no issues and no filters. */
  empty: ReactNode;
}

/** A page of issues, as a board, list or table. */
export function IssueBrowser({ title, view, onChange, scope, actions, tabs, banner, empty }: BrowserProps) {
  const filter = resolve({ ...filterOf(view), ...scope }, useMe().id);
  const { layout, by, lanes } = arrangementOf(view);
  const { groups, error, retry } = useGroups({ filter, order: orderOf(view), by, working: view.working });
  const isPhone = useIsPhone();
  usePagePreset(presetOf(filter));
  useEffect(() => clearPicked, []);

  const above = !isFiltered(view) && banner;
  function content() {
    if (error) return <Failed error={error} retry={retry} />;
    if (!groups) return <Loading />;
    if (groups.every((group) => group.total === 0)) {
      if (!isFiltered(view)) return empty;
      return (
        <Empty icon={ListFilter} title={t.nothingMatches} hint={t.nothingMatchesHint}>
          <Button onClick={() => onChange(withoutFilters(view))}>{t.clearFilters}</Button>
        </Empty>
      );
    }
    if (layout === "list") return <List groups={groups} />;
    if (layout === "table")
      return <Table {...{ groups, view }} onSort={(order) => onChange({ ...view, ...orderOf(order) })} />;
    if (isPhone) return <PhoneList groups={groups} header={above} />;
    return lanes ? <Swimlanes groups={groups} by={lanes} /> : <Columns groups={groups} />;
  }

  const newIssue = (
    <Button variant="primary" className="max-md:px-2" onClick={() => openNewIssue()}>
      <Plus />
      <span className="max-md:sr-only">{issues.newIssue}</span>
    </Button>
  );
  // On a phone there is no room for it to stay, so it scrolls away with the cards.
  const bannerScrolls = isPhone && groups?.some((group) => group.total !== 0);
  return (
    <Page
      title={title}
      actions={
        <>
          {actions}
          {newIssue}
        </>
      }
    >
      <Toolbar {...{ view, onChange, scope, tabs, groups }} />
      {!bannerScrolls && <div className="px-3">{above}</div>}
      <Suspense fallback={<Loading />}>{content()}</Suspense>
      <BulkBar />
    </Page>
  );
}
