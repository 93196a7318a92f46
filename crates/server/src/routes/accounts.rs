use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{
    AddressProof, Challenge, CreateToken, IssuedToken, RequestCode, SetPassword, Token, TokenId, UpdateUser,
    User,
};
use muster_core::access::{Account, Identity};
use muster_core::sign_in::passwords::{self, Attempt};
use muster_core::sign_in::{Visitor, proofs};
use muster_core::{Lock, accounts, tokens};

use super::{Routes, created, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_me, update_me))
        .routes(routes!(set_password))
        .routes(routes!(request_confirmation))
        .routes(routes!(confirm_email))
        .routes(routes!(list_tokens, create_token))
        .routes(routes!(revoke_token))
}

/// The caller; for a run, the person on whose behalf it acts.
#[utoipa::path(get, path = "/api/me", responses((status = 200, body = User)))]
async fn get_me(State(app): State<App>, identity: Identity) -> Result<Json<User>> {
    Ok(Json(app.read(move |db| accounts::me(db, &identity)).await?))
}

/// Change the caller's profile.
#[utoipa::path(patch, path = "/api/me", responses((status = 200, body = User)))]
async fn update_me(
    State(app): State<App>,
    account: Account,
    Json(changes): Json<UpdateUser>,
) -> Result<Json<User>> {
    Ok(Json(app.account(move |tx| accounts::update(tx, &account, changes)).await?))
}

/// Set the caller's password, and sign their other browsers out.
#[utoipa::path(put, path = "/api/me/password", responses((status = 204)))]
async fn set_password(
    State(app): State<App>,
    account: Account,
    Json(form): Json<SetPassword>,
) -> Result<StatusCode> {
    let caller = account.clone();
    let attempt = app.write(Lock::Accounts, move |tx| Attempt::at_own_account(tx, &caller)).await?;
    let current = match form.current_password {
        Some(password) => Some(app.guess(attempt.clone(), password).await?),
        None => None,
    };
    let new = app.guess(attempt, form.new_password).await?;
    app.account(move |tx| passwords::change(tx, &account, current.as_ref(), &new)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Mail a code to an address that the caller wants to prove.
#[utoipa::path(post, path = "/api/me/email/codes", responses((status = 201, body = Challenge)))]
async fn request_confirmation(
    State(app): State<App>,
    (account, visitor): (Account, Visitor),
    Json(RequestCode { email }): Json<RequestCode>,
) -> Result<(StatusCode, Json<Challenge>)> {
    let site = app.site();
    let challenge =
        app.account(move |tx| proofs::mail_confirmation_code(tx, &account, &site, &email, &visitor)).await?;
    app.mail_queued.notify_one();
    Ok(created(challenge))
}

/// Give the caller the address that a proof is for.
#[utoipa::path(put, path = "/api/me/email", responses((status = 200, body = User)))]
async fn confirm_email(
    State(app): State<App>,
    account: Account,
    Json(AddressProof { proof }): Json<AddressProof>,
) -> Result<Json<User>> {
    Ok(Json(app.account(move |tx| proofs::confirm(tx, &account, &proof)).await?))
}

/// The caller's personal tokens.
#[utoipa::path(get, path = "/api/tokens", responses((status = 200, body = Vec<Token>)))]
async fn list_tokens(State(app): State<App>, account: Account) -> Result<Json<Vec<Token>>> {
    Ok(Json(app.read(move |db| tokens::list(db, &account)).await?))
}

/// Make a personal token.
#[utoipa::path(post, path = "/api/tokens", request_body = CreateToken, responses((status = 201, body = IssuedToken)))]
async fn create_token(
    State(app): State<App>,
    account: Account,
    request: Creation<CreateToken>,
) -> Result<Created<IssuedToken>> {
    let token = request.run(&app, account, tokens::create).await?;
    app.publish_audit().await;
    Ok(token)
}

/// Revoke a personal token.
#[utoipa::path(delete, path = "/api/tokens/{id}", params(("id" = TokenId, Path)), responses((status = 204)))]
async fn revoke_token(
    State(app): State<App>,
    account: Account,
    Path(id): Path<TokenId>,
) -> Result<StatusCode> {
    app.account(move |tx| tokens::revoke(tx, &account, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
