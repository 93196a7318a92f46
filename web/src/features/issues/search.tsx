import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, body } from "@/api/client";
import type { FoundIssue, Issue } from "@/api/schema";
import type { Option } from "@/ui/picker";

import { StatusIcon } from "./icons";
import { windowQuery } from "./lists";
import { loadedIssues } from "./queries";
import { t } from "./strings";

const MOST = 20;
const MOST_AT_ONCE = 5;

const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const hasAll = (text: string, words: string[]) => words.every((word) => text.toLowerCase().includes(word));
const nameOf = ({ identifier, title }: Issue) => `${identifier} ${title}`;

type Hit = Issue & Partial<FoundIssue>;

/**
 * The issues that a text finds, or without one the latest. Titles that are already here show at once, and
 * the server's results follow them, so that nothing moves under a finger that is on its way to Enter.
 */
export function useFoundIssues(text: string) {
  const [listed] = useState(() =>
    loadedIssues().toSorted((a, b) => b.last_activity_at.localeCompare(a.last_activity_at)),
  );
  const latest = useQuery({
    ...windowQuery({ sort: "last_activity_at", direction: "desc" }),
    enabled: listed.length === 0,
  });
  const loaded = listed.length > 0 ? listed : (latest.data?.issues ?? []);
  const q = text.trim();
  const words = wordsOf(q);
  const { data, error, isFetching, isPlaceholderData } = useQuery({
    queryKey: ["issues", "search", q],
    queryFn: ({ signal }) =>
      body(
        api.GET("/api/issues/search", {
          params: { query: { q, include_closed: true, limit: MOST } },
          signal,
        }),
      ),
    enabled: words.length > 0,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

  const searched = (words.length > 0 && data?.issues) || [];
  const stillFit = (hit: FoundIssue) => hasAll(`${nameOf(hit)} ${hit.matched_snippet}`, words);
  const isKey = /^\w+-\d+$/.test(q);
  const here = loaded.filter((issue) =>
    isKey ? issue.identifier === q.toUpperCase() : (words.length > 0 || !q) && hasAll(nameOf(issue), words),
  );
  const hits = new Map<string, Hit>();
  for (const hit of [
    ...here.slice(0, MOST_AT_ONCE),
    ...(isPlaceholderData ? searched.filter(stillFit) : searched),
  ])
    hits.set(hit.id, hit);
  return { options: [...hits.values()].map((hit) => optionOf(hit, words)), error, searching: isFetching };
}

function optionOf(hit: Hit, words: string[]): Option & { hit: Hit } {
  const { id, identifier, title, status, match_source: source, matched_snippet: passage } = hit;
  return {
    hit,
    value: id,
    label: nameOf(hit),
    icon: <StatusIcon status={status} />,
    content: (
      <>
        <span className="mr-1 text-muted">{identifier}</span> <Marked text={title} words={words} />
      </>
    ),
    note: passage && source !== "title" && (
      <>
        {source === "comment" && t.inComment}
        <Marked text={passage} words={words} />
      </>
    ),
  };
}

/** `words` hold only letters and digits, so they are safe in a pattern. */
function Marked({ text, words }: { text: string; words: string[] }) {
  if (words.length === 0) return text;
  const longestFirst = words.toSorted((a, b) => b.length - a.length);
  return text.split(new RegExp(`(${longestFirst.join("|")})`, "iu")).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <mark key={index} className="rounded-xs bg-progress/20 text-ink">
        {part}
      </mark>
    ),
  );
}
