use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use muster_api::{
    Budget, BudgetId, Price, PriceQuery, SetBudget, SetPrice, UsageQuery, UsageReport, UsageRunList,
    WeekQuery, WeekReport,
};
use muster_core::{Actor, Error, budgets, ledger, prices};

use super::{Routes, routes};
use crate::app::App;
use crate::error::Result;
use crate::extract::{Json, Path, Query};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_usage))
        .routes(routes!(list_usage_tasks))
        .routes(routes!(export_usage))
        .routes(routes!(get_usage_week))
        .routes(routes!(list_prices, set_price, delete_price))
        .routes(routes!(list_budgets, set_budget))
        .routes(routes!(delete_budget))
}

/// What runs have spent, in all and broken down.
#[utoipa::path(get, path = "/api/usage", params(UsageQuery), responses((status = 200, body = UsageReport)))]
async fn get_usage(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<UsageQuery>,
) -> Result<Json<UsageReport>> {
    Ok(Json(app.query(actor, move |db, actor| ledger::report(db, actor, &query)).await?))
}

/// The runs that the report adds up.
#[utoipa::path(get, path = "/api/usage/tasks", params(UsageQuery), responses((status = 200, body = UsageRunList)))]
async fn list_usage_tasks(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<UsageQuery>,
) -> Result<Json<UsageRunList>> {
    Ok(Json(app.query(actor, move |db, actor| ledger::runs(db, actor, &query)).await?))
}

/// Usage as CSV.
#[utoipa::path(
    get,
    path = "/api/usage/export",
    params(UsageQuery),
    responses((status = 200, body = String, content_type = "text/csv"))
)]
async fn export_usage(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<UsageQuery>,
) -> Result<Response> {
    let (start, rest) =
        app.query(actor.clone(), move |db, actor| ledger::export::begin(db, actor, &query)).await?;
    let rows = stream::try_unfold(rest, move |mut rest| {
        let (app, actor) = (app.clone(), actor.clone());
        async move {
            app.query(actor, move |db, actor| Ok(rest.next_rows(db, actor)?.map(|rows| (rows, rest)))).await
        }
    });
    let headers =
        [(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, "attachment; filename=usage.csv")];
    Ok((headers, Body::from_stream(stream::iter([Ok(start)]).chain(rows))).into_response())
}

/// What the agents did in a week.
#[utoipa::path(get, path = "/api/usage/week", params(WeekQuery), responses((status = 200, body = WeekReport)))]
async fn get_usage_week(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<WeekQuery>,
) -> Result<Json<WeekReport>> {
    Ok(Json(app.query(actor, move |db, actor| ledger::week(db, actor, &query)).await?))
}

/// The workspace's prices, then the built-in ones.
#[utoipa::path(get, path = "/api/prices", responses((status = 200, body = Vec<Price>)))]
async fn list_prices(State(app): State<App>, actor: Actor) -> Result<Json<Vec<Price>>> {
    Ok(Json(app.query(actor, prices::list).await?))
}

/// Set a model's price. The reply comes once past runs have it too.
#[utoipa::path(put, path = "/api/prices", responses((status = 200, body = Price)))]
async fn set_price(State(app): State<App>, actor: Actor, Json(price): Json<SetPrice>) -> Result<Json<Price>> {
    // A caller that hangs up must not leave some runs priced and others not.
    let setting = app.tasks.clone().spawn(async move {
        let (price, repricing) =
            app.command(actor.clone(), move |tx, actor| prices::set(tx, actor, price)).await?;
        let mut left = Some(repricing);
        while let Some(repricing) = left {
            left = app.command(actor.clone(), move |tx, actor| repricing.step(tx, actor)).await?;
        }
        Ok::<_, Error>(price)
    });
    Ok(Json(setting.await.map_err(Error::internal)??))
}

/// Remove one of the workspace's prices.
#[utoipa::path(delete, path = "/api/prices", params(PriceQuery), responses((status = 204)))]
async fn delete_price(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<PriceQuery>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| prices::delete(tx, actor, &query.model)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The budgets, with what is spent of each.
#[utoipa::path(get, path = "/api/budgets", responses((status = 200, body = Vec<Budget>)))]
async fn list_budgets(State(app): State<App>, actor: Actor) -> Result<Json<Vec<Budget>>> {
    Ok(Json(app.query(actor, budgets::list).await?))
}

/// Make a budget or change its limits. Runs that are over it stop at once.
#[utoipa::path(put, path = "/api/budgets", responses((status = 200, body = Budget)))]
async fn set_budget(
    State(app): State<App>,
    actor: Actor,
    Json(budget): Json<SetBudget>,
) -> Result<Json<Budget>> {
    Ok(Json(app.command(actor, move |tx, actor| budgets::set(tx, actor, budget)).await?))
}

/// Remove a budget.
#[utoipa::path(delete, path = "/api/budgets/{id}", params(("id" = BudgetId, Path)), responses((status = 204)))]
async fn delete_budget(State(app): State<App>, actor: Actor, Path(id): Path<BudgetId>) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| budgets::delete(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
