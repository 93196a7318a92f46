import { api, body } from "@/api/client";
import type { Session } from "@/api/schema";
import { sessionToken } from "@/api/session";

const DESTINATION_KEY = "muster.destination";
const DEVICE_KEY = "muster.device";
const OIDC_KEY = "muster.oidc";

/** Keeps the page that was asked for, to go there after signing in. */
export function keepDestination() {
  sessionStorage.setItem(DESTINATION_KEY, location.pathname + location.search + location.hash);
}

export function turnToSignIn() {
  keepDestination();
  history.replaceState(null, "", "/sign-in");
}

export function takeDestination(): string {
  const destination = sessionStorage.getItem(DESTINATION_KEY) ?? "/";
  sessionStorage.removeItem(DESTINATION_KEY);
  return location.origin + destination;
}

export async function enter(call: Promise<{ data?: Session }>, destination?: string) {
  sessionToken.set((await body(call)).token);
  const next = takeDestination();
  location.replace(destination ?? next);
}

/** The server gives a browser that it knows attempts of its own, which strangers cannot use up. */
export function device() {
  const id = localStorage.getItem(DEVICE_KEY) ?? crypto.getRandomValues(new Uint32Array(8)).join("-");
  localStorage.setItem(DEVICE_KEY, id);
  return { "X-Device-ID": id };
}

type Purpose = "sign-in" | "confirm";

export async function goToProvider(purpose: Purpose) {
  const { url, challenge } = await body(api.POST("/api/auth/oidc"));
  sessionStorage.setItem(OIDC_KEY, JSON.stringify({ challenge, purpose }));
  location.assign(url);
}

/** What this tab kept when it left for the provider. It is good for one return. */
export function takeProviderVisit(): { challenge: string; purpose: Purpose } | null {
  const visit = JSON.parse(sessionStorage.getItem(OIDC_KEY) ?? "null");
  sessionStorage.removeItem(OIDC_KEY);
  return visit;
}
