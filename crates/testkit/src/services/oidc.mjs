import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

console.info = () => {};
const { default: Provider } = await import("oidc-provider");

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

// An address at one of these domains gets the ID token, and what else is known, as that vendor gives them.
const vendors = {
  "okta.test": (verified, use) => (use === "userinfo" ? { email_verified: verified } : {}),
  "entra.test": (verified, use) => (use === "id_token" ? { xms_edov: verified } : {}),
  "auth0.test": (verified) => ({ email_verified: verified, updated_at: "2026-03-01T10:00:00.000Z" }),
};

function claims(email, use) {
  const [verified, vendor] = [!email.startsWith("unverified"), vendors[email.split("@")[1]]];
  const known = { email, name: "Provided Name" };
  if (vendor) return { sub: email, ...known, ...vendor(verified, use) };
  return use === "userinfo" ? { sub: email, ...known, email_verified: verified } : { sub: email };
}

const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const provider = new Provider(issuer, {
  clients: [
    {
      client_id: process.env.CLIENT_ID,
      client_secret: process.env.CLIENT_SECRET,
      // A native client may come back to any port of loopback.
      application_type: "native",
      redirect_uris: ["http://127.0.0.1/sign-in/oidc"],
    },
  ],
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  pkce: { required: () => true },
  claims: { email: ["email", "email_verified", "xms_edov"], profile: ["name", "updated_at"] },
  conformIdTokenClaims: false,
  features: { devInteractions: { enabled: false } },
  findAccount: (_, email) => ({ accountId: email, claims: (use) => claims(email, use) }),
});

// Zitadel names a project beside the client. The token of someone at `elsewhere.test` was issued to that project.
const issue = provider.IdToken.prototype.issue;
provider.IdToken.prototype.issue = async function (options) {
  const token = await issue.call(this, options);
  const [header, payload] = token.split(".");
  const said = JSON.parse(Buffer.from(payload, "base64url"));
  const azp = { "zitadel.test": said.aud, "elsewhere.test": "project" }[said.sub.split("@")[1]];
  if (!azp) return token;
  const widened = JSON.stringify({ ...said, aud: [said.aud, "project"], azp });
  const signed = `${header}.${Buffer.from(widened).toString("base64url")}`;
  return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
};
const serve = provider.callback();

server.on("request", async (request, response) => {
  if (!request.url.startsWith("/interaction/")) return serve(request, response);
  const accountId = new URL(request.url, issuer).searchParams.get("email");
  if (!accountId) {
    response.setHeader("content-type", "text/html");
    return response.end(`<form><label>Provider account <input name="email"></label></form>`);
  }
  const grant = new provider.Grant({ accountId, clientId: process.env.CLIENT_ID });
  grant.addOIDCScope("openid email profile");
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
});
console.log(issuer);
