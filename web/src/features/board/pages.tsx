import { Link, useNavigate, useParams, useSearch } from "@tanstack/react-router";
import { CircleUserRound, SquareKanban } from "lucide-react";

import { t as app } from "@/app/strings";
import { rememberDisplay } from "@/features/views/remembered";
import { ViewActions } from "@/features/views/view-actions";
import type { IssueView } from "@/features/views/view";
import { Empty } from "@/ui/states";
import { SEGMENT, SEGMENTS } from "@/ui/segments";

import { Checklist } from "./checklist";
import { IssueBrowser } from "./issue-browser";
import { t } from "./strings";

function useViewInUrl(page: "/issues" | "/my-issues/{-$tab}") {
  const navigate = useNavigate();
  function onChange(search: IssueView) {
    rememberDisplay(page, search);
    void navigate({ to: ".", search });
  }
  return { view: useSearch({ from: page }), onChange };
}

export function IssuesPage() {
  const state = useViewInUrl("/issues");
  return (
    <IssueBrowser
      title={app.pages.issues}
      {...state}
      actions={<ViewActions view={state.view} />}
      banner={<Checklist />}
      empty={<Empty icon={SquareKanban} title={t.noIssues} hint={t.noIssuesHint} />}
    />
  );
}

const MINE = { assigned: { assignee_id: "me" }, created: { creator_id: "me" } };

export function MyIssuesPage() {
  const state = useViewInUrl("/my-issues/{-$tab}");
  const tab = useParams({ from: "/my-issues/{-$tab}" }).tab === "created" ? "created" : "assigned";
  const tabs = (
    <nav aria-label={app.pages.myIssues} className={SEGMENTS}>
      {(["assigned", "created"] as const).map((name) => (
        <Link
          key={name}
          to="/my-issues/{-$tab}"
          params={{ tab: name === "created" ? name : undefined }}
          search={state.view}
          activeOptions={{ exact: true }}
          className={SEGMENT}
        >
          {t.mine[name].tab}
        </Link>
      ))}
    </nav>
  );
  return (
    <IssueBrowser
      title={app.pages.myIssues}
      {...state}
      scope={MINE[tab]}
      tabs={tabs}
      actions={<ViewActions view={{ ...state.view, ...MINE[tab] }} />}
      empty={<Empty icon={CircleUserRound} title={t.mine[tab].none} hint={t.mine[tab].hint} />}
    />
  );
}
