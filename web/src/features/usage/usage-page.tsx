import { useParams, useSearch } from "@tanstack/react-router";

import { t as app } from "@/app/strings";
import { Page } from "@/ui/page";
import { NotFound } from "@/ui/states";
import { TabLink, Tabs } from "@/ui/tabs";

import { Budgets } from "./budgets";
import { ExportMenu, Filters } from "./filters";
import { Overview } from "./overview";
import { Prices } from "./prices";
import { RunTable } from "./run-table";
import { t } from "./strings";
import { Week } from "./week";

const TABS = ["overview", "runs", "week", "budgets", "prices"] as const;

export function UsagePage() {
  const { tab = "overview" } = useParams({ from: "/usage/{-$tab}" });
  const search = useSearch({ from: "/usage/{-$tab}" });
  const filtered = tab === "overview" || tab === "runs";
  return (
    <Page title={app.pages.usage} actions={filtered && <ExportMenu search={search} />}>
      <div className="mx-auto w-full max-w-[66rem] space-y-4 px-4 pt-2 pb-8 md:px-6 md:pt-4">
        <Tabs label={app.pages.usage}>
          {TABS.map((name) => (
            <TabLink
              key={name}
              current={name === tab}
              to="/usage/{-$tab}"
              params={{ tab: name === "overview" ? undefined : name }}
              search={search}
            >
              {t.tabs[name]}
            </TabLink>
          ))}
        </Tabs>
        {filtered && <Filters search={search} />}
        {tab === "overview" && <Overview search={search} />}
        {tab === "runs" && <RunTable key={JSON.stringify(search)} search={search} />}
        {tab === "week" && <Week day={search.week} />}
        {tab === "budgets" && <Budgets />}
        {tab === "prices" && <Prices />}
        {!TABS.some((name) => name === tab) && <NotFound />}
      </div>
    </Page>
  );
}
