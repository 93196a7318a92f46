import { useState } from "react";

/** `crypto.randomUUID` is missing over plain HTTP. */
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * Gives a creating call its `Idempotency-Key`. The key stays the same until the call succeeds or its body
 * changes, so that trying again after a lost reply makes nothing twice.
 */
export function useIdempotency() {
  const [keys] = useState(() => new Map<string, string>());
  return async function once<Body, Reply>(
    body: Body,
    send: (request: { body: Body; headers: Record<string, string> }) => Promise<Reply>,
  ): Promise<Reply> {
    const text = JSON.stringify(body);
    const key = keys.get(text) ?? randomKey();
    keys.set(text, key);
    const reply = await send({ body, headers: { "Idempotency-Key": key } });
    keys.delete(text);
    return reply;
  };
}
