import { useMutation, useQuery } from "@tanstack/react-query";
import { RotateCcw } from "lucide-react";

import { api } from "@/api/client";
import type { WebhookDelivery, WebhookStatus } from "@/api/schema";
import { Button } from "@/ui/button";
import { Disclosure } from "@/ui/disclosure";
import { FirstFew } from "@/ui/first-few";
import { RowGroup, Section } from "@/ui/page";
import { Sentence } from "@/ui/sentence";
import { Badge, Loaded, type Tone, toastError } from "@/ui/states";
import { Ago } from "@/ui/time";

import { change, deliveriesQuery } from "./queries";
import { t } from "./strings";

const FEW = 10;

const TONES: Record<WebhookStatus, Tone> = {
  accepted: "success",
  duplicate: "neutral",
  ignored: "neutral",
  rejected: "danger",
};

export function Deliveries({ id }: { id: string }) {
  return (
    <Section title={t.deliveries} hint={t.deliveriesHint}>
      <Loaded query={useQuery(deliveriesQuery(id))}>
        {(deliveries) => (
          <FirstFew items={deliveries} few={FEW}>
            {(shown) => (
              <RowGroup>
                {shown.length === 0 && <p className="px-4 py-3 text-muted">{t.noDeliveries}</p>}
                {shown.map((delivery) => (
                  <Row key={delivery.id} delivery={delivery} />
                ))}
              </RowGroup>
            )}
          </FirstFew>
        )}
      </Loaded>
    </Section>
  );
}

function Row({ delivery }: { delivery: WebhookDelivery }) {
  const { id: delivery_id, autopilot_id: id, status, event, reason, body } = delivery;
  const replay = useMutation({
    mutationFn: () =>
      change(
        api.POST("/api/autopilots/{id}/deliveries/{delivery_id}/replay", {
          params: { path: { id, delivery_id } },
        }),
      ),
    onError: toastError,
  });
  const summary = (
    <>
      <span className="flex shrink-0 md:w-22">
        <Badge tone={TONES[status]}>{t.deliveryStatuses[status]}</Badge>
      </span>
      <span className="truncate font-mono text-xs">{event}</span>
      {delivery.replay_of && <Badge>{t.replayed}</Badge>}
      <span className="flex-1 truncate pl-1 text-xs text-muted">
        <Sentence>{reason}</Sentence>
      </span>
      <Ago instant={delivery.created_at} />
    </>
  );
  return (
    <article className="border-b py-2 pr-4 pl-3">
      <Disclosure summary={summary}>
        {reason && (
          <p className="text-soft">
            <Sentence>{reason}</Sentence>
          </p>
        )}
        {typeof body === "string" ? (
          <>
            <textarea
              readOnly
              aria-label={t.payload}
              value={body}
              className="mt-2 block field-sizing-content max-h-64 w-full resize-none rounded-md border bg-sunken p-3 font-mono text-xs/5"
            />
            <Button disabled={replay.isPending} onClick={() => replay.mutate()}>
              <RotateCcw className="size-3.5" />
              {t.replay}
            </Button>
          </>
        ) : (
          <p className="text-muted">{t.notKept}</p>
        )}
      </Disclosure>
    </article>
  );
}
