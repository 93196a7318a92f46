use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use muster_api::{Comment, CreateComment};
use muster_core::{Actor, comments};
use utoipa_axum::routes;

use super::{Routes, created, flagged};
use crate::app::App;
use crate::error::Result;
use crate::extract::{Json, Path};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_comments, create_comment))
}

/// The newest 2,000 comments, oldest first, with `X-Comments-Truncated` if there are more.
#[utoipa::path(get, path = "/api/issues/{id}/comments", responses((status = 200, body = Vec<Comment>)))]
async fn list_comments(State(app): State<App>, actor: Actor, Path(id): Path<String>) -> Result<Response> {
    Ok(flagged(
        "x-comments-truncated",
        app.query(actor, move |db, actor| comments::list(db, actor, &id)).await?,
    ))
}

/// Comment. A person's comment wakes the assigned agent.
#[utoipa::path(post, path = "/api/issues/{id}/comments", responses((status = 201, body = Comment)))]
async fn create_comment(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Json(new): Json<CreateComment>,
) -> Result<(StatusCode, Json<Comment>)> {
    Ok(created(app.command(actor, move |tx, actor| comments::create(tx, actor, &id, new)).await?))
}
