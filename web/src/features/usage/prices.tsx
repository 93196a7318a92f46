import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";

import { api } from "@/api/client";
import { write } from "@/api/live";
import type { Price } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { t as runs } from "@/features/runs/strings";
import { useIsAdmin } from "@/features/workspace/queries";
import { Button } from "@/ui/button";
import { Confirm, Dialog } from "@/ui/dialog";
import { Checkbox, Field, Form, Input } from "@/ui/form";
import { Menu, MenuItem } from "@/ui/menu";
import { Section } from "@/ui/page";
import { Badge, Callout, Loaded } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { t } from "./budget-strings";
import { pricesQuery, usageQuery } from "./queries";
import { Table } from "./table";

const RATES = {
  input: "input",
  output: "output",
  cache_read: "cacheRead",
  cache_write: "cacheWrite",
} as const;
type Rate = keyof typeof RATES;
const rates = Object.keys(RATES) as Rate[];

const isCache = (rate: Rate) => rate.startsWith("cache");
const column = (rate: Rate) => (isCache(rate) ? "max-md:hidden" : undefined);
const dollars = (rate: number) =>
  rate.toLocaleString("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 4 });

const openPrice = (price: Partial<Price>) =>
  openOverlay((close) => <PriceDialog price={price} onClose={close} />);

export function Prices() {
  const isAdmin = useIsAdmin();
  const unpriced =
    useQuery(usageQuery({})).data?.by_model.filter(({ unpriced_tokens }) => unpriced_tokens > 0) ?? [];
  const add = isAdmin && (
    <Button onClick={() => openPrice({})}>
      <Plus />
      {t.addPrice}
    </Button>
  );
  const head = (
    <>
      <th>{t.model}</th>
      {rates.map((rate) => (
        <th key={rate} className={column(rate)}>
          {runs.tokenClasses[RATES[rate]]}
        </th>
      ))}
      {isAdmin && (
        <th>
          <span className="sr-only">{ui.moreActions}</span>
        </th>
      )}
    </>
  );
  return (
    <Section title={t.prices} hint={t.pricesHint} action={add}>
      {unpriced.length > 0 && (
        <Callout tone="warning" title={t.unpricedModels}>
          <div className="flex flex-wrap gap-1.5">
            {unpriced.map(({ name }) => (
              <Button key={name} disabled={!isAdmin} onClick={() => openPrice({ model: name })}>
                <Plus className="size-3.5" />
                <span className="truncate font-mono text-xs">{name}</span>
              </Button>
            ))}
          </div>
        </Callout>
      )}
      <Loaded query={useQuery(pricesQuery)}>
        {(prices) => (
          <Table label={t.prices} head={head}>
            {prices
              .toSorted((a, b) => Number(a.built_in) - Number(b.built_in))
              .map((price) => (
                <tr key={price.model}>
                  <td>
                    <div className="flex items-center gap-2">
                      <code className="font-mono text-xs wrap-anywhere whitespace-normal">{price.model}</code>
                      {!price.built_in && <Badge tone="accent">{t.yours}</Badge>}
                    </div>
                  </td>
                  {rates.map((rate) => (
                    <td key={rate} className={column(rate)}>
                      {dollars(price[rate])}
                    </td>
                  ))}
                  {isAdmin && (
                    <td className="px-2!">
                      <PriceMenu price={price} />
                    </td>
                  )}
                </tr>
              ))}
          </Table>
        )}
      </Loaded>
    </Section>
  );
}

function PriceMenu({ price }: { price: Price }) {
  const remove = () =>
    openOverlay((close) => (
      <Confirm
        action={t.remove}
        question={t.removePrice(price.model)}
        consequence={t.removePriceConsequence}
        run={() => write(api.DELETE("/api/prices", { params: { query: { model: price.model } } }))}
        onClose={close}
      />
    ));
  return (
    <Menu label={t.actions(price.model)}>
      <MenuItem icon={Pencil} onSelect={() => openPrice(price)}>
        {ui.edit}
      </MenuItem>
      <MenuItem icon={Trash2} danger disabled={price.built_in} onSelect={remove}>
        {t.remove}
      </MenuItem>
    </Menu>
  );
}

function PriceDialog({ price, onClose }: { price: Partial<Price>; onClose: () => void }) {
  const exists = price.input !== undefined;
  const [model, setModel] = useState(price.model ?? "");
  const [typed, setTyped] = useState<Partial<Record<Rate, string>>>({});
  const [reprice, setReprice] = useState(false);
  const shown = (rate: Rate) => typed[rate] ?? String(price[rate] ?? "");
  const read = (rate: Rate) => (shown(rate) === "" ? undefined : Number(shown(rate)));
  async function save() {
    const cache = { cache_read: read("cache_read"), cache_write: read("cache_write") };
    const body = { model: model.trim(), input: read("input")!, output: read("output")!, ...cache, reprice };
    await write(api.PUT("/api/prices", { body }));
    onClose();
  }
  return (
    <Dialog title={exists ? t.editPrice : t.addPrice} onClose={onClose}>
      <Form action={ui.save} submit={save}>
        <Field label={t.model} hint={!exists && t.modelHint}>
          <Input
            required
            disabled={exists}
            className="font-mono"
            spellCheck={false}
            value={model}
            onValue={setModel}
          />
        </Field>
        <div className="grid grid-cols-2 gap-4 md:grid-cols-4">
          {rates.map((rate) => (
            <Field key={rate} label={runs.tokenClasses[RATES[rate]]}>
              <Input
                type="number"
                min={0}
                step={0.0001}
                required={!isCache(rate)}
                placeholder={isCache(rate) ? t.asInput : undefined}
                value={shown(rate)}
                onValue={(text) => setTyped({ ...typed, [rate]: text })}
              />
            </Field>
          ))}
        </div>
        <p className="text-xs text-muted">{t.ratesHint}</p>
        <Checkbox label={t.reprice} checked={reprice} onChange={setReprice} />
      </Form>
    </Dialog>
  );
}
