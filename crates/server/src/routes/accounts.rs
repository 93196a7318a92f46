use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{
    CreateToken, IssuedToken, RedeemSignInLink, Session, SignInLink, Token, TokenId, UpdateUser, User,
};
use muster_core::access::{Account, Identity};
use muster_core::{Lock, accounts, tokens};
use utoipa_axum::routes;

use super::{Routes, created};
use crate::app::App;
use crate::error::Result;
use crate::extract::{Json, Path};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_me, update_me))
        .routes(routes!(create_sign_in_link))
        .routes(routes!(sign_in, sign_out))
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
    Ok(Json(app.write(Lock::Accounts, move |tx| accounts::update(tx, &account, changes)).await?))
}

/// Make a link that signs a browser in, once, within 15 minutes.
#[utoipa::path(post, path = "/api/auth/links", responses((status = 201, body = SignInLink)))]
async fn create_sign_in_link(
    State(app): State<App>,
    account: Account,
) -> Result<(StatusCode, Json<SignInLink>)> {
    let code = app.write(Lock::Accounts, move |tx| tokens::create_sign_in_code(tx, &account)).await?;
    // In the fragment, so that it reaches no proxy's log.
    let url = format!("{}sign-in#{}", app.public_url, code.token.expose());
    Ok(created(SignInLink { url: url.into(), expires_at: code.details.expires_at }))
}

/// Trade a sign-in link's code for a session.
#[utoipa::path(post, path = "/api/auth/session", security(), responses((status = 201, body = Session)))]
async fn sign_in(
    State(app): State<App>,
    Json(link): Json<RedeemSignInLink>,
) -> Result<(StatusCode, Json<Session>)> {
    Ok(created(app.write(Lock::Accounts, move |tx| tokens::sign_in(tx, &link.code)).await?))
}

/// End the calling session.
#[utoipa::path(delete, path = "/api/auth/session", responses((status = 204)))]
async fn sign_out(State(app): State<App>, account: Account) -> Result<StatusCode> {
    app.write(Lock::Accounts, move |tx| tokens::sign_out(tx, &account)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The caller's personal tokens.
#[utoipa::path(get, path = "/api/tokens", responses((status = 200, body = Vec<Token>)))]
async fn list_tokens(State(app): State<App>, account: Account) -> Result<Json<Vec<Token>>> {
    Ok(Json(app.read(move |db| tokens::list(db, &account)).await?))
}

/// Make a personal token.
#[utoipa::path(post, path = "/api/tokens", responses((status = 201, body = IssuedToken)))]
async fn create_token(
    State(app): State<App>,
    account: Account,
    Json(token): Json<CreateToken>,
) -> Result<(StatusCode, Json<IssuedToken>)> {
    Ok(created(app.write(Lock::Accounts, move |tx| tokens::create(tx, &account, token)).await?))
}

/// Revoke a personal token.
#[utoipa::path(delete, path = "/api/tokens/{id}", params(("id" = TokenId, Path)), responses((status = 204)))]
async fn revoke_token(
    State(app): State<App>,
    account: Account,
    Path(id): Path<TokenId>,
) -> Result<StatusCode> {
    app.write(Lock::Accounts, move |tx| tokens::revoke(tx, &account, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
