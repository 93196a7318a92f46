import { useQuery } from "@tanstack/react-query";

import { api, body } from "@/api/client";
import type { Runtime } from "@/api/schema";
import { formatCost, formatCount, formatDate } from "@/lib/format";
import { Dialog } from "@/ui/dialog";
import { Loaded } from "@/ui/states";

import { t } from "./page-strings";
import { runtimeName } from "./runtime-label";

export function RuntimeUsage({ runtime, onClose }: { runtime: Runtime; onClose: () => void }) {
  const params = { path: { id: runtime.id }, query: { days: 30 } };
  const query = useQuery({
    queryKey: ["runtime-usage", runtime.id],
    queryFn: () => body(api.GET("/api/runtimes/{id}/usage", { params })),
    gcTime: 0,
  });
  return (
    <Dialog title={t.usageOf(runtimeName(runtime))} onClose={onClose}>
      <Loaded query={query}>
        {(rows) =>
          rows.length === 0 ? (
            <p className="text-muted">{t.noUsage}</p>
          ) : (
            <table className="w-full text-left tabular-nums [&_tr>*]:py-1.5 [&_tr>:nth-child(n+3)]:text-right">
              <thead className="text-xs text-muted">
                <tr>
                  {Object.values(t.columns).map((column) => (
                    <th key={column} className="font-medium">
                      {column}
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {rows.map((row, at) => (
                  <tr key={at} className="border-t">
                    <td>{formatDate(row.date)}</td>
                    <td className="wrap-anywhere">{row.model}</td>
                    <td>
                      {formatCount(
                        row.input_tokens + row.output_tokens + row.cache_read_tokens + row.cache_write_tokens,
                      )}
                    </td>
                    <td>
                      {typeof row.cost_usd_ticks === "number" ? formatCost(row.cost_usd_ticks) : t.unknown}
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          )
        }
      </Loaded>
    </Dialog>
  );
}
