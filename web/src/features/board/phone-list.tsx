import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";

import type { Issue, StatusCategory } from "@/api/schema";
import type { Choice } from "@/features/issues/choices";
import { needsPerson } from "@/features/issues/vocabulary";

import { Card } from "./card";
import type { Group } from "./groups";
import { CollapsingHeading, collapseKey, useCollapsed } from "./heading";
import { useGridKeys } from "./keys";
import { More } from "./more";
import { type Row, Rows } from "./rows";
import { t } from "./strings";

const ORDER: (StatusCategory | undefined)[] = [
  "blocked",
  "in_review",
  "in_progress",
  "todo",
  "backlog",
  "done",
  "cancelled",
];

const rank = ({ choice, issues }: Group) =>
  ORDER.indexOf(choice.change.status ? issues[0]?.status_category : undefined);

/** The board as one list, with what needs a person first. */
export function PhoneList({ groups, header }: { groups: Group[]; header: ReactNode }) {
  const collapsed = useCollapsed();
  const ordered = groups.toSorted((a, b) => rank(a) - rank(b));
  const needsYou = {
    value: "",
    label: t.needsYou,
    icon: <CircleAlert className="text-warning" />,
    change: {},
  };
  const sections: { choice: Choice; issues: Issue[]; group?: Group }[] = [
    { choice: needsYou, issues: ordered.flatMap((group) => group.issues.filter(needsPerson)) },
    ...ordered.map((group) => ({
      group,
      choice: group.choice,
      issues: group.issues.filter((issue) => !needsPerson(issue)),
    })),
  ].filter((section) => section.issues.length > 0 || ("group" in section && section.group.hasMore));
  const open = sections.filter(({ choice }) => !collapsed[collapseKey(choice)]);
  useGridKeys(open.map(({ choice, issues }) => [{ key: choice.value, issues, change: {}, manual: false }]));

  // Never of no height: a row that grows above the top is scrolled past.
  const banner = () => <div className="min-h-px">{header}</div>;
  const rows = sections.flatMap((section): Row[] => {
    const { choice, issues, group } = section;
    const heading = () => (
      <div className="bg-surface pt-1">
        <CollapsingHeading choice={choice} total={group?.hasMore ? group.total : issues.length} />
      </div>
    );
    const cards = issues.map((issue) => ({
      key: issue.id,
      issues: [issue],
      render: () => (
        <div className="py-[3px]">
          <Card issue={issue} showStatus={!choice.change.status} />
        </div>
      ),
    }));
    const more = group?.hasMore
      ? [{ key: `more ${choice.value}`, render: () => <More group={group} /> }]
      : [];
    return [
      { key: collapseKey(choice), render: heading },
      ...(open.includes(section) ? [...cards, ...more] : []),
    ];
  });
  return (
    <Rows
      name="phone board"
      rowHeight={90}
      rows={[{ key: "header", render: banner }, ...rows]}
      className="px-3"
    />
  );
}
