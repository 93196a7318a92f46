import { once } from "node:events";
import { createServer } from "node:http";

console.info = () => {};
const { default: Provider } = await import("oidc-provider");

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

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
  pkce: { required: () => true },
  claims: { email: ["email", "email_verified"], profile: ["name"] },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, email) => ({
    accountId: email,
    claims: () => ({ sub: email, email, email_verified: !email.startsWith("unverified"), name: "Provided Name" }),
  }),
});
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
