import { useMutation, useQuery } from "@tanstack/react-query";
import { RotateCcw } from "lucide-react";

import { reread } from "@/api/cache";
import { api } from "@/api/client";
import type { Delivery, DeliveryStatus } from "@/api/schema";
import { formatDateTime } from "@/lib/format";
import { Button } from "@/ui/button";
import { Disclosure } from "@/ui/disclosure";
import { FirstFew } from "@/ui/first-few";
import { Sentence } from "@/ui/sentence";
import { Badge, Loaded, type Tone, toastError } from "@/ui/states";
import { Ago } from "@/ui/time";

import { WATCHED, logQuery, payloadQuery } from "./queries";
import { t } from "./strings";

const FEW = 10;

const TONES: Record<DeliveryStatus, Tone> = { pending: "warning", delivered: "success", failed: "danger" };

export function Log({ id }: { id: string }) {
  return (
    <Loaded query={useQuery({ ...logQuery(id), ...WATCHED })}>
      {(deliveries) =>
        deliveries.length === 0 ? (
          <p className="text-muted">{t.noDeliveries}</p>
        ) : (
          <FirstFew items={deliveries} few={FEW}>
            {(shown) => shown.map((delivery) => <Row key={delivery.id} delivery={delivery} />)}
          </FirstFew>
        )
      }
    </Loaded>
  );
}

function Row({ delivery }: { delivery: Delivery }) {
  const { status, error, response_status: code } = delivery;
  const summary = (
    <>
      <span className="flex shrink-0 md:w-20">
        <Badge tone={TONES[status]}>{t.statuses[status]}</Badge>
      </span>
      <span className="truncate font-mono text-xs">{delivery.event_type}</span>
      {delivery.is_redelivery && <Badge>{t.again}</Badge>}
      <span className="flex-1 truncate pl-1 text-xs text-muted">
        {error ? <Sentence>{error}</Sentence> : code}
      </span>
      <Ago instant={delivery.created_at} />
    </>
  );
  return (
    <article>
      <Disclosure summary={summary}>
        <Details delivery={delivery} />
      </Disclosure>
    </article>
  );
}

function Details({ delivery }: { delivery: Delivery }) {
  const { attempts, error, duration_ms: duration, next_attempt_at: next, response_body: reply } = delivery;
  const path = { id: delivery.webhook_id, delivery_id: delivery.id };
  const redeliver = useMutation({
    mutationFn: () =>
      api.POST("/api/outbound-webhooks/{id}/deliveries/{delivery_id}/redeliver", { params: { path } }),
    onSuccess: () => reread(logQuery(path.id)),
    onError: toastError,
  });
  const facts = [
    t.attempts(attempts),
    duration && t.took(duration),
    next && t.nextAttempt(formatDateTime(next)),
  ];
  return (
    <>
      <p className="text-xs text-muted">{facts.filter(Boolean).join(" · ")}</p>
      {error && (
        <p className="wrap-anywhere text-danger">
          <Sentence>{error}</Sentence>
        </p>
      )}
      <Loaded query={useQuery(payloadQuery(path))}>
        {({ body }) => <Text label={t.request} text={body && JSON.stringify(JSON.parse(body), null, 2)} />}
      </Loaded>
      <Text label={t.response} text={reply} />
      {delivery.status !== "pending" && (
        <Button disabled={redeliver.isPending} onClick={() => redeliver.mutate()}>
          <RotateCcw className="size-3.5" />
          {t.redeliver}
        </Button>
      )}
    </>
  );
}

function Text({ label, text }: { label: string; text?: string | null }) {
  if (!text) return null;
  return (
    <label className="block text-xs text-muted">
      {label}
      <textarea
        readOnly
        value={text}
        className="mt-1 block field-sizing-content max-h-64 w-full resize-none rounded-md border bg-sunken p-3 font-mono text-xs/5 text-ink"
      />
    </label>
  );
}
