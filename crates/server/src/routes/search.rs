use axum::extract::State;
use axum::response::IntoResponse;
use muster_api::{SearchQuery, SearchResults};
use muster_core::{Actor, search};

use super::{Routes, routes};
use crate::app::App;
use crate::error::Result;
use crate::extract::{Json, Query};
use crate::indexer;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(search_issues))
}

/// Find the issues that have every word in their title and description, or in one comment.
#[utoipa::path(get, path = "/api/issues/search", params(SearchQuery), responses((status = 200, body = SearchResults)))]
async fn search_issues(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<SearchQuery>,
) -> Result<impl IntoResponse> {
    if let Some(latest) = app.query(actor.clone(), search::outstanding).await? {
        indexer::reach(&app, actor.workspace(), latest).await?;
    }
    let results = app.query(actor, move |db, actor| search::issues(db, actor, &query)).await?;
    Ok(([("x-total-count", results.total.to_string())], Json(results)))
}
