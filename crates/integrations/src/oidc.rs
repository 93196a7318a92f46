//! Signing in at an OpenID Connect provider, by the authorization code flow with PKCE.
//!
//! Nothing is stored between the two steps. The browser keeps a *challenge* that holds the state, the
//! nonce and the verifier, so only the browser that began a sign-in can finish it, at any replica.

use std::io;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::*;
use muster_api::{OidcFinish, OidcStart, Secret};
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreIdToken, CoreProviderMetadata,
    CoreUserInfoClaims,
};
use openidconnect::{
    AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
};
use url::Url;

const MAX_REPLY_BYTES: usize = 1 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(15);

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

#[derive(Debug, Clone)]
pub struct Provider {
    /// What the sign-in button calls it.
    pub name: String,
    issuer: IssuerUrl,
    client_id: String,
    client_secret: Option<Secret>,
}

/// Someone whose address the provider has verified.
#[derive(Debug)]
pub struct Person {
    pub email: String,
    pub name: String,
}

impl Provider {
    pub fn new(
        issuer: &str,
        client_id: String,
        client_secret: Option<Secret>,
        name: Option<String>,
    ) -> Result<Self> {
        let issuer = IssuerUrl::new(issuer.to_owned()).with_context(|| format!("`{issuer}` is not a URL"))?;
        let host = issuer.url().host_str().unwrap_or_default();
        let is_local = matches!(host, "localhost" | "127.0.0.1" | "[::1]");
        ensure!(issuer.url().scheme() == "https" || is_local, "the issuer must be an https:// URL");
        let name =
            name.unwrap_or_else(|| if host == "accounts.google.com" { "Google" } else { host }.to_owned());
        Ok(Self { name, issuer, client_id, client_secret })
    }

    pub async fn start(&self, return_to: Url) -> Result<OidcStart> {
        let http = http()?;
        let (pkce, verifier) = PkceCodeChallenge::new_random_sha256();
        let (url, state, nonce) = self
            .client(&http, return_to)
            .await?
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scopes(["email", "profile"].map(|scope| Scope::new(scope.to_owned())))
            .set_pkce_challenge(pkce)
            .url();
        ensure!(matches!(url.scheme(), "http" | "https"), "its sign-in page is not a web page");
        let challenge = format!("{} {} {}", state.secret(), nonce.secret(), verifier.secret());
        Ok(OidcStart { url: url.into(), challenge: challenge.into() })
    }

    pub async fn finish(&self, return_to: Url, answer: &OidcFinish) -> Result<Person> {
        let parts = <[&str; 3]>::try_from(Vec::from_iter(answer.challenge.expose().splitn(3, ' ')));
        let [_, nonce, verifier] = parts
            .ok()
            .filter(|[state, ..]| *state == answer.state)
            .context("this browser did not begin this sign-in")?;
        let http = http()?;
        let send = |request| send(http.clone(), request);
        let client = self.client(&http, return_to).await?;
        let tokens = client
            .exchange_code(AuthorizationCode::new(answer.code.expose().to_owned()))?
            .set_pkce_verifier(PkceCodeVerifier::new(verifier.to_owned()))
            .request_async(&send)
            .await?;
        let id_token = tokens.id_token().context("it sent no ID token")?;
        // Zitadel names the whole project among the audiences.
        let checker = client.id_token_verifier().set_other_audience_verifier_fn(|_| true);
        let claims = id_token.claims(&checker, &Nonce::new(nonce.to_owned()))?;
        let is_ours = claims
            .authorized_party()
            .map_or(claims.audiences().len() == 1, |party| **party == self.client_id);
        ensure!(is_ours, "its ID token was issued to another client");
        let verified = claims.email_verified().or_else(|| domain_is_verified(id_token));

        let details: CoreUserInfoClaims;
        // Okta's ID token has the address, and leaves out whether it is verified.
        let (email, verified, name) = if claims.email().is_some() && verified.is_some() {
            (claims.email(), verified, claims.name())
        } else {
            let request = client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()))?;
            details = request.request_async(&send).await?;
            (details.email(), details.email_verified(), details.name())
        };
        let email = email.context("it gave no email address")?.to_string();
        ensure!(verified == Some(true), "it has not verified {email}");
        let name = name.and_then(|name| name.get(None)).map(|name| name.to_string());
        Ok(Person { email, name: name.unwrap_or_default() })
    }

    /// Discovered each time: sign-ins are rare, and a provider may change its keys at any moment.
    async fn client(&self, http: &reqwest::Client, return_to: Url) -> Result<Client> {
        let send = |request| send(http.clone(), request);
        let metadata = CoreProviderMetadata::discover_async(self.issuer.clone(), &send).await?;
        let takes_basic = metadata
            .token_endpoint_auth_methods_supported()
            .is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let secret = self.client_secret.as_ref().map(|secret| ClientSecret::new(secret.expose().to_owned()));
        Ok(CoreClient::from_provider_metadata(metadata, ClientId::new(self.client_id.clone()), secret)
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
            .set_redirect_uri(RedirectUrl::from_url(return_to)))
    }
}

/// What Microsoft Entra ID sends in place of `email_verified`. The token must have been checked.
fn domain_is_verified(token: &CoreIdToken) -> Option<bool> {
    let payload = BASE64_URL_SAFE_NO_PAD.decode(token.to_string().split('.').nth(1)?).ok()?;
    serde_json::from_slice::<serde_json::Value>(&payload).ok()?["xms_edov"].as_bool()
}

fn http() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder().timeout(TIME_LIMIT).redirect(reqwest::redirect::Policy::none()).build()
}

async fn send(http: reqwest::Client, request: HttpRequest) -> io::Result<HttpResponse> {
    let request = request.try_into().map_err(io::Error::other::<reqwest::Error>)?;
    let mut response = http.execute(request).await.map_err(io::Error::other)?;
    let mut converted = HttpResponse::default();
    *converted.status_mut() = response.status();
    *converted.headers_mut() = response.headers().clone();
    while let Some(chunk) = response.chunk().await.map_err(io::Error::other)? {
        converted.body_mut().extend_from_slice(&chunk);
        if converted.body().len() > MAX_REPLY_BYTES {
            return Err(io::Error::other(format!(
                "its reply is over the limit of {} MiB",
                MAX_REPLY_BYTES >> 20
            )));
        }
    }
    Ok(converted)
}
