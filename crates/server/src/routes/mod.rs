//! The HTTP API. A handler parses, calls core and converts; its OpenAPI entry is right above it.

mod accounts;
mod agents;
mod attachments;
mod autopilots;
mod branches;
mod channels;
mod chats;
mod checks;
mod comments;
mod config;
mod export;
mod fields;
mod git_hosts;
mod imports;
mod inbox;
mod issues;
mod live;
mod machines;
mod mcp;
mod members;
mod profiles;
mod projects;
mod reviews;
mod runs;
mod saved_actions;
mod search;
mod sign_in;
mod skills;
mod squads;
mod table;
mod usage;
mod views;
mod waking;
mod webhooks;
mod workspaces;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use muster_api::{ErrorBody, LiveFrame, TranscriptFrame};
use muster_core::Bounded;
use serde::Serialize;
use tower_http::catch_panic::CatchPanicLayer;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};

use self::table::{Routes, routes};
use crate::app::App;
use crate::error::Refusal;
use crate::extract::{Json, MAX_BODY_BYTES};
use crate::operations::{observer, probes};
use crate::{guard, web};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Muster",
        description = "Send `Authorization: Bearer <token>`, and name the workspace with `X-Workspace-ID`, \
                       `X-Workspace-Slug` or `?workspace_id=`. The API says `task` for a run."
    ),
    security(("token" = [])),
    components(schemas(ErrorBody, LiveFrame, TranscriptFrame, muster_api::IssueSort, muster_api::Direction, muster_api::WebhookPayload))
)]
struct Document;

fn documented() -> Routes {
    accounts::routes()
        .merge(workspaces::routes())
        .merge(projects::routes())
        .merge(machines::routes())
        .merge(agents::routes())
        .merge(issues::routes())
        .merge(comments::routes())
        .merge(config::routes())
        .merge(runs::routes())
        .merge(branches::routes())
        .merge(checks::routes())
        .merge(reviews::routes())
        .merge(attachments::routes())
        .merge(autopilots::routes())
        .merge(chats::routes())
        .merge(channels::routes())
        .merge(saved_actions::routes())
        .merge(export::routes())
        .merge(fields::routes())
        .merge(git_hosts::routes())
        .merge(imports::routes())
        .merge(inbox::routes())
        .merge(mcp::routes())
        .merge(members::routes())
        .merge(profiles::routes())
        .merge(search::routes())
        .merge(sign_in::routes())
        .merge(skills::routes())
        .merge(usage::routes())
        .merge(squads::routes())
        .merge(views::routes())
        .merge(waking::routes())
        .merge(webhooks::routes())
        .merge(live::routes())
}

pub fn router(app: App, more: Router) -> Router {
    documented()
        .into_router()
        .merge(more.with_state(()))
        .merge(probes::routes())
        .route("/api/openapi.json", get(async || Json(openapi())))
        .fallback(web::serve)
        .method_not_allowed_fallback(async || {
            Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "the route does not take this method")
        })
        .layer((
            from_fn_with_state(app.clone(), observer::observe),
            CatchPanicLayer::new(),
            DefaultBodyLimit::max(MAX_BODY_BYTES),
            from_fn_with_state(app.clone(), guard::same_site_only),
        ))
        .with_state(app)
}

pub fn openapi() -> utoipa::openapi::OpenApi {
    let mut document = documented().describe(Document::openapi());
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", bearer);
    let error = Content::new(Some(Ref::from_schema_name("ErrorBody")));
    let refusal =
        ResponseBuilder::new().description("Why nothing was done").content("application/json", error).build();
    for path in document.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete]
            .into_iter()
            .flatten()
        {
            operation.responses.responses.insert("default".to_owned(), refusal.clone().into());
        }
    }
    document
}

fn created<T>(value: T) -> (StatusCode, Json<T>) {
    (StatusCode::CREATED, Json(value))
}

/// The list as a bare array, with the header `flag` if it was cut.
fn flagged<T: Serialize>(flag: &'static str, list: Bounded<T>) -> Response {
    (list.truncated.then_some([(flag, "true")]), Json(list.items)).into_response()
}
