import { useEffect } from "react";

import { api, body } from "@/api/client";
import { sessionToken } from "@/api/session";
import { CopyLine } from "@/ui/copy";
import { ErrorNote } from "@/ui/states";

import { t } from "./strings";

const DESTINATION_KEY = "muster.destination";

/** Keeps the page that was asked for, to go there after signing in. */
export function rememberDestination() {
  sessionStorage.setItem(DESTINATION_KEY, location.pathname + location.search);
  history.replaceState(null, "", "/sign-in");
}

/** Trades the link's code for a session, and takes it out of the URL and the history. */
export async function redeemLink(): Promise<Error | undefined> {
  const code = location.hash.slice(1);
  history.replaceState(null, "", "/sign-in");
  try {
    if (code) sessionToken.set((await body(api.POST("/api/auth/session", { body: { code } }))).token);
  } catch (error) {
    // Opening a used link again is no reason to turn away someone who is signed in.
    if (!sessionToken.get()) return error as Error;
  }
  if (sessionToken.get()) {
    history.replaceState(null, "", location.origin + (sessionStorage.getItem(DESTINATION_KEY) ?? "/"));
    sessionStorage.removeItem(DESTINATION_KEY);
  }
  return undefined;
}

const reloadIfSignedIn = () => sessionToken.get() && location.reload();
const reload = () => location.reload();

export function SignInPage({ refusal }: { refusal?: Error }) {
  // The link may be pasted into this tab, which changes only the hash, or be opened in another.
  useEffect(() => {
    const mounted = new AbortController();
    addEventListener("hashchange", reload, { signal: mounted.signal });
    addEventListener("storage", reloadIfSignedIn, { signal: mounted.signal });
    return () => mounted.abort();
  }, []);

  return (
    <main className="grid min-h-dvh place-items-center p-4">
      <div className="card w-full max-w-sm space-y-4 p-7">
        <img src="/icon.svg" alt="" className="size-10" />
        <h1 className="text-lg font-semibold tracking-tight">{t.signIn}</h1>
        <ErrorNote error={refusal ?? null} />
        <p className="text-soft">{t.howTo}</p>
        <CopyLine text="muster open" />
        <p className="text-xs text-muted">{t.elsewhere}</p>
      </div>
    </main>
  );
}
