import type { ReactNode } from "react";

import { queryClient } from "@/api/cache";
import { api, body } from "@/api/client";
import { sessionToken } from "@/api/session";
import { usePreferences } from "@/lib/preferences";

import { CliLogin } from "./cli-login";
import { device, turnToSignIn, takeDestination, takeProviderVisit } from "./entry";
import { InvitationPage } from "./invitation";
import { ProofPage, needsPassword } from "./proof";
import { meQuery, methodsQuery } from "./queries";
import { SignInPage } from "./sign-in";
import { t } from "./entrance-strings";

const PROOF_PREFIX = "mup_";

/** The page that stands before the app, or nothing if the way is free. */
export async function entrance(): Promise<ReactNode> {
  await queryClient.prefetchQuery(methodsQuery);
  if (location.pathname.startsWith("/sign-in")) {
    const page = await redeemUrl().catch((error: Error) => <SignInPage refusal={error} />);
    if (page || !sessionToken.get()) return page ?? <SignInPage />;
    history.replaceState(null, "", takeDestination());
  }
  const me = sessionToken.get() ? await queryClient.fetchQuery(meQuery) : undefined;
  if (me) usePreferences.setState({ language: me.language ?? "" });
  if (location.pathname === "/invite") return <InvitationPage me={me} />;
  if (!me) {
    turnToSignIn();
    return <SignInPage />;
  }
  return location.pathname === "/login" ? <CliLogin me={me} /> : undefined;
}

/** Uses what a link or a provider put in the URL, and takes it out of the history. */
async function redeemUrl(): Promise<ReactNode> {
  const { pathname, search, hash } = location;
  const code = hash.slice(1);
  history.replaceState(null, "", "/sign-in");
  if (pathname === "/sign-in/oidc") return returnFromProvider(new URLSearchParams(search));
  // It waits for a click, since mail scanners open links.
  if (code.startsWith(PROOF_PREFIX)) return <ProofPage proof={code} />;
  try {
    const request = { body: { code }, headers: device() };
    if (code) sessionToken.set((await body(api.POST("/api/auth/session", request))).token);
  } catch (error) {
    // Opening a used link again is no reason to turn away someone who is signed in.
    if (!sessionToken.get()) throw error;
  }
  return undefined;
}

async function returnFromProvider(query: URLSearchParams): Promise<ReactNode> {
  const [visit, code, state] = [takeProviderVisit(), query.get("code"), query.get("state")];
  if (!visit) throw new Error(t.begunElsewhere);
  if (!code || !state)
    throw new Error(t.providerRefused(query.get("error_description") ?? query.get("error")));
  const answer = { challenge: visit.challenge, code, state };
  const proof = await body(api.POST("/api/auth/oidc/finish", { body: answer }));
  try {
    if (visit.purpose === "confirm") await api.PUT("/api/me/email", { body: proof });
    else
      sessionToken.set((await body(api.POST("/api/auth/proof", { body: proof, headers: device() }))).token);
  } catch (error) {
    if (needsPassword(error)) return <ProofPage proof={proof.proof} unconfirmed />;
    throw error;
  }
  return undefined;
}
