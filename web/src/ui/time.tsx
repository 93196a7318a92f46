import { formatAgo, formatDateTime, formatDuration } from "@/lib/format";
import { useNow } from "@/lib/hooks";

export function Ago({ instant }: { instant: string }) {
  const now = useNow(30_000);
  return (
    <time
      dateTime={instant}
      title={formatDateTime(instant)}
      className="shrink-0 text-xs whitespace-nowrap text-muted"
    >
      {formatAgo(instant, now)}
    </time>
  );
}

/** Counts up until there is an end. */
export function Elapsed({ from, to }: { from: string; to?: string | null }) {
  return to ? formatDuration(Date.parse(to) - Date.parse(from)) : <Stopwatch from={from} />;
}

function Stopwatch({ from }: { from: string }) {
  return formatDuration(Math.max(1000, useNow(1000) - Date.parse(from)));
}
