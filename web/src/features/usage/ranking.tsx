import { Link, type LinkProps } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";

import type { FailureCount } from "@/api/schema";
import { t as report } from "@/features/runs/report-strings";
import { t as ui } from "@/ui/strings";

import { t } from "./strings";

const FEW = 6;

export interface Rank {
  name: string;
  icon?: ReactNode;
  amount: number;
  text: string;
  link?: LinkProps;
}

/** The largest first, each over a bar of its size. */
export function Ranking({
  title,
  ranks,
  colour = "bg-accent/10",
}: {
  title: string;
  ranks: Rank[];
  colour?: string;
}) {
  const [all, setAll] = useState(false);
  const sorted = ranks.toSorted((a, b) => b.amount - a.amount);
  return (
    <section aria-label={title} className="card min-w-0 p-3">
      <h2 className="mb-2 px-1 font-semibold">{title}</h2>
      {ranks.length === 0 && <p className="px-1 text-muted">{t.nothing}</p>}
      <ul className="space-y-1">
        {sorted.slice(0, all ? undefined : FEW).map(({ name, icon, amount, text, link }, at) => (
          <li
            key={at}
            className="relative flex h-7.5 items-center gap-2 rounded-md px-2 has-[a]:hover:bg-hover"
          >
            <span
              className={`absolute inset-y-0 left-0 rounded-md ${colour}`}
              style={{ width: `${(100 * amount) / (sorted[0]!.amount || 1)}%` }}
            />
            {icon}
            {link ? (
              <Link {...link} className="flex-1 truncate after:absolute after:inset-0 after:z-1">
                {name}
              </Link>
            ) : (
              <span className="flex-1 truncate">{name}</span>
            )}
            <span className="shrink-0 text-soft tabular-nums">{text}</span>
          </li>
        ))}
      </ul>
      {ranks.length > FEW && (
        <button
          type="button"
          className="mt-2 px-2 text-xs text-muted hover:text-ink"
          onClick={() => setAll(!all)}
        >
          {all ? ui.showLess : ui.showAll}
        </button>
      )}
    </section>
  );
}

export function Failures({ failures }: { failures: FailureCount[] }) {
  const ranks = failures.map(({ reason, task_count: amount }) => ({
    name: report.failures[reason],
    amount,
    text: t.runCount(amount),
  }));
  return <Ranking title={t.failures} ranks={ranks} colour="bg-danger/8" />;
}
