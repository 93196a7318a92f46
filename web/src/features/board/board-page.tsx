import { Link, useRouter, useSearch } from "@tanstack/react-router";
import { ListFilter, Plus, SquareKanban } from "lucide-react";
import { useEffect } from "react";

import { t as app } from "@/app/strings";
import { openNewIssue } from "@/features/issues/new-issue";
import { t as issues } from "@/features/issues/strings";
import { useIsPhone } from "@/lib/hooks";
import { Button } from "@/ui/button";
import { Page } from "@/ui/page";
import { Empty, Failed } from "@/ui/states";

import { Checklist } from "./checklist";
import { Columns } from "./columns";
import { Filters } from "./filters";
import { useLanes } from "./lanes";
import { PhoneList } from "./phone-list";
import { useBoardKeys } from "./selection";
import { t } from "./strings";

export function BoardPage() {
  const search = useSearch({ from: "/issues" });
  const { lanes, error, retry } = useLanes(search);
  const isPhone = useIsPhone();
  useBoardKeys(lanes);

  const router = useRouter();
  const loaded = lanes.every((lane) => !lane.loading);
  useEffect(() => {
    // Once the board is up, fetch the page that a card leads to, so that no click waits for it.
    const timer = loaded
      ? setTimeout(() => void router.loadRouteChunk(router.routesById["/issues/$key"]), 100)
      : undefined;
    return () => clearTimeout(timer);
  }, [loaded, router]);

  const filtered = Object.values(search).some(Boolean);
  const checklist = !filtered && <Checklist lanes={lanes} />;
  const newIssue = (
    <Button
      variant="primary"
      onClick={() => openNewIssue(search.project ? { project_id: search.project } : {})}
    >
      <Plus />
      {issues.newIssue}
    </Button>
  );

  function content() {
    if (error) return <Failed error={error} retry={retry} />;
    if (lanes.every((lane) => lane.total === 0)) {
      return filtered ? (
        <Empty icon={ListFilter} title={t.nothingMatches} hint={t.nothingMatchesHint}>
          <Button asChild>
            <Link to="/issues">{t.clearFilters}</Link>
          </Button>
        </Empty>
      ) : (
        <>
          <div className="max-md:px-3">{checklist}</div>
          <Empty icon={SquareKanban} title={t.noIssues} hint={t.noIssuesHint} />
        </>
      );
    }
    if (isPhone) return <PhoneList lanes={lanes} header={checklist} />;
    return (
      <>
        {checklist}
        <Columns lanes={lanes} />
      </>
    );
  }

  return (
    <Page title={app.pages.issues} actions={newIssue}>
      <Filters search={search} />
      {content()}
    </Page>
  );
}
