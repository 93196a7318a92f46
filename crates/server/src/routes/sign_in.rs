use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{
    AddressProof, AnswerChallenge, BrowserSession, Challenge, IssuedToken, OidcFinish, OidcStart,
    PasswordSignIn, ProofSignIn, RedeemSignInLink, RequestCode, Session, SignInLink, SignInMethods, TokenId,
};
use muster_core::access::Account;
use muster_core::sign_in::passwords::{self, Attempt};
use muster_core::sign_in::{Visitor, proofs, sessions};
use muster_core::{Error, Lock};
use muster_integrations::oidc::Provider;
use url::Url;

use super::{Routes, created, routes};
use crate::app::App;
use crate::error::Result;
use crate::extract::{Json, Path};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_sign_in_methods))
        .routes(routes!(sign_in_with_password))
        .routes(routes!(request_code))
        .routes(routes!(check_code))
        .routes(routes!(start_oidc))
        .routes(routes!(finish_oidc))
        .routes(routes!(sign_in_with_proof))
        .routes(routes!(create_sign_in_link))
        .routes(routes!(create_handoff))
        .routes(routes!(sign_in, sign_out))
        .routes(routes!(list_sessions))
        .routes(routes!(end_session))
}

/// The ways to sign in that this server offers besides a password.
#[utoipa::path(get, path = "/api/auth/methods", security(), responses((status = 200, body = SignInMethods)))]
async fn list_sign_in_methods(State(app): State<App>) -> Json<SignInMethods> {
    let oidc = app.config.oidc.as_ref().map(|provider| provider.name.clone());
    Json(SignInMethods { email: app.config.smtp.is_some(), oidc })
}

/// Trade an address and a password for a session.
#[utoipa::path(post, path = "/api/auth/password", security(), responses((status = 201, body = Session)))]
async fn sign_in_with_password(
    State(app): State<App>,
    visitor: Visitor,
    Json(PasswordSignIn { email, password }): Json<PasswordSignIn>,
) -> Result<(StatusCode, Json<Session>)> {
    let from = visitor.clone();
    let attempt = app.write(Lock::Accounts, move |tx| Attempt::at_address(tx, &email, &from)).await?;
    let guess = app.guess(attempt, password).await?;
    let verdict = app.write(Lock::Accounts, move |tx| passwords::sign_in(tx, &guess, &visitor)).await?;
    if verdict.is_ok() {
        app.publish_audit().await;
    } else {
        // Only an address with an account has a failure to publish, and waiting would show that.
        app.clone().tasks.spawn(async move { app.publish_audit().await });
    }
    Ok(created(verdict?))
}

/// Mail a code and a link. The reply does not say whether the address has an account.
#[utoipa::path(post, path = "/api/auth/codes", security(), responses((status = 201, body = Challenge)))]
async fn request_code(
    State(app): State<App>,
    visitor: Visitor,
    Json(RequestCode { email }): Json<RequestCode>,
) -> Result<(StatusCode, Json<Challenge>)> {
    let site = app.site();
    let challenge =
        app.write(Lock::Accounts, move |tx| proofs::mail_sign_in_code(tx, &site, &email, &visitor)).await?;
    app.mail_queued.notify_one();
    Ok(created(challenge))
}

/// Trade a mailed code for a proof of the address.
#[utoipa::path(post, path = "/api/auth/codes/check", security(), responses((status = 200, body = AddressProof)))]
async fn check_code(
    State(app): State<App>,
    Json(answer): Json<AnswerChallenge>,
) -> Result<Json<AddressProof>> {
    Ok(Json(app.write(Lock::Accounts, move |tx| proofs::answer(tx, &answer)).await??))
}

/// Begin signing in at the server's OpenID Connect provider.
#[utoipa::path(post, path = "/api/auth/oidc", security(), responses((status = 200, body = OidcStart)))]
async fn start_oidc(State(app): State<App>, visitor: Visitor) -> Result<Json<OidcStart>> {
    let (provider, return_to) = provider(&app, visitor).await?;
    Ok(Json(provider.start(return_to).await.map_err(|error| failed_at(provider, &error))?))
}

/// Trade what the provider sent back for a proof of the address.
#[utoipa::path(post, path = "/api/auth/oidc/finish", security(), responses((status = 200, body = AddressProof)))]
async fn finish_oidc(
    State(app): State<App>,
    visitor: Visitor,
    Json(answer): Json<OidcFinish>,
) -> Result<Json<AddressProof>> {
    let (provider, return_to) = provider(&app, visitor).await?;
    let person = provider.finish(return_to, &answer).await.map_err(|error| failed_at(provider, &error))?;
    Ok(Json(
        app.write(Lock::Accounts, move |tx| proofs::from_provider(tx, &person.email, &person.name)).await?,
    ))
}

/// Trade a proof for a session. An address that is invited, or in an open domain, gets an account.
#[utoipa::path(post, path = "/api/auth/proof", security(), responses((status = 201, body = Session)))]
async fn sign_in_with_proof(
    State(app): State<App>,
    visitor: Visitor,
    Json(request): Json<ProofSignIn>,
) -> Result<(StatusCode, Json<Session>)> {
    let (site, mut guess) = (app.site(), None);
    if let Some(password) = request.password.clone() {
        let (proof, from) = (request.proof.clone(), visitor.clone());
        let attempt =
            app.write(Lock::Accounts, move |tx| proofs::attempt_password(tx, &proof, &from)).await?;
        guess = Some(app.guess(attempt, password).await?);
    }
    Ok(created(app.account(move |tx| proofs::sign_in(tx, &site, &request, guess.as_ref(), &visitor)).await?))
}

/// Make a link that signs a browser in, once, within 15 minutes.
#[utoipa::path(post, path = "/api/auth/links", responses((status = 201, body = SignInLink)))]
async fn create_sign_in_link(
    State(app): State<App>,
    account: Account,
) -> Result<(StatusCode, Json<SignInLink>)> {
    let site = app.site();
    Ok(created(app.account(move |tx| sessions::create_link(tx, &account, &site)).await?))
}

/// Make a token that lasts two minutes, for `muster login` to trade for a personal one.
#[utoipa::path(post, path = "/api/auth/handoffs", responses((status = 201, body = IssuedToken)))]
async fn create_handoff(State(app): State<App>, account: Account) -> Result<(StatusCode, Json<IssuedToken>)> {
    Ok(created(app.account(move |tx| sessions::create_handoff(tx, &account)).await?))
}

/// Trade a sign-in link's code for a session.
#[utoipa::path(post, path = "/api/auth/session", security(), responses((status = 201, body = Session)))]
async fn sign_in(
    State(app): State<App>,
    visitor: Visitor,
    Json(link): Json<RedeemSignInLink>,
) -> Result<(StatusCode, Json<Session>)> {
    Ok(created(app.account(move |tx| sessions::redeem_link(tx, &link.code, &visitor)).await?))
}

/// End the calling session.
#[utoipa::path(delete, path = "/api/auth/session", responses((status = 204)))]
async fn sign_out(State(app): State<App>, account: Account) -> Result<StatusCode> {
    app.account(move |tx| sessions::sign_out(tx, &account)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The browsers that are signed in as the caller, newest first.
#[utoipa::path(get, path = "/api/sessions", responses((status = 200, body = Vec<BrowserSession>)))]
async fn list_sessions(State(app): State<App>, account: Account) -> Result<Json<Vec<BrowserSession>>> {
    Ok(Json(app.read(move |db| sessions::list(db, &account)).await?))
}

/// Sign a browser out.
#[utoipa::path(delete, path = "/api/sessions/{id}", params(("id" = TokenId, Path)), responses((status = 204)))]
async fn end_session(
    State(app): State<App>,
    account: Account,
    Path(id): Path<TokenId>,
) -> Result<StatusCode> {
    app.account(move |tx| sessions::end(tx, &account, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The provider, and the page to which it sends browsers back.
async fn provider(app: &App, visitor: Visitor) -> Result<(&Provider, Url)> {
    let none = || Error::conflict("no_provider", "this server has no OpenID Connect provider set up");
    let provider = app.config.oidc.as_ref().ok_or_else(none)?;
    app.write(Lock::Accounts, move |tx| proofs::count_provider_call(tx, &visitor)).await?;
    Ok((provider, app.public_url.join("sign-in/oidc").map_err(Error::internal)?))
}

fn failed_at(provider: &Provider, error: &anyhow::Error) -> Error {
    tracing::warn!(error = format!("{error:#}"), "a sign-in at the provider failed");
    Error::invalid(format_args!("signing in with {} failed: {error}", provider.name))
}
