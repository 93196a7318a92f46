use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_DISPOSITION;
use axum::response::{IntoResponse, Response};
use muster_api::daemon::Reply;
use muster_api::{
    ActorType, BranchQuery, CreateReview, Diff, DiffQuery, MergeBranches, Merged, Proof, Review, Reviewed,
    ReviewedCommit, Run, UpdateBranch, Verdict,
};
use muster_core::proof::patches::{self, Located, Patch};
use muster_core::proof::{self, Upkeep, diff, merging, reviews};
use muster_core::runs::branches;
use muster_core::{Actor, Error};

use super::{Routes, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path, Query};
use crate::{chores, relay};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_proof))
        .routes(routes!(get_diff))
        .routes(routes!(download_patch))
        .routes(routes!(create_review))
        .routes(routes!(merge_branches))
        .routes(routes!(update_branch))
        .routes(routes!(update_from_base))
        .routes(routes!(check_branch))
}

/// An issue's branches with their check results, flags and overlaps, and its reviews.
#[utoipa::path(get, path = "/api/issues/{id}/proof", responses((status = 200, body = Proof)))]
async fn get_proof(State(app): State<App>, actor: Actor, Path(id): Path<String>) -> Result<Json<Proof>> {
    chores::glance(&app, &actor, id.clone()).await?;
    Ok(Json(app.query(actor, move |db, actor| proof::get(db, actor, &id)).await?))
}

/// What a branch changes, file by file, relayed from its machine unless the project stores patches.
#[utoipa::path(get, path = "/api/issues/{id}/diff", params(DiffQuery), responses((status = 200, body = Diff)))]
async fn get_diff(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Query(query): Query<DiffQuery>,
) -> Result<Json<Diff>> {
    let Located { commits, patch } =
        app.query(actor, move |db, actor| patches::locate(db, actor, &id, &query)).await?;
    let (patch, truncated) = match patch {
        Patch::Stored(patch) => (patch, false),
        Patch::Relayed(machine, source) => {
            relay::read_start(&app, machine, &source, patches::MAX_BYTES).await?
        }
    };
    let files = tokio::task::spawn_blocking(move || diff::parse(&patch)).await.map_err(Error::internal)?;
    Ok(Json(Diff { commits, files, truncated }))
}

/// The same as git writes it, of any size.
#[utoipa::path(get, path = "/api/issues/{id}/patch", params(DiffQuery), responses((status = 200, content_type = "application/octet-stream")))]
async fn download_patch(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Query(query): Query<DiffQuery>,
) -> Result<Response> {
    Ok(match app.query(actor, move |db, actor| patches::locate(db, actor, &id, &query)).await?.patch {
        Patch::Stored(patch) => ([(CONTENT_DISPOSITION, "attachment")], patch).into_response(),
        Patch::Relayed(machine, source) => relay::download(app, machine, source).await?,
    })
}

/// Approve, or request changes. A person's approval pushes the branch; a request resumes its agent.
#[utoipa::path(
    post,
    path = "/api/issues/{id}/reviews",
    request_body = CreateReview,
    responses((status = 201, body = Reviewed))
)]
async fn create_review(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    request: Creation<CreateReview>,
) -> Result<Created<Reviewed>> {
    chores::glance(&app, &actor, id.clone()).await?;
    let created =
        request.run(&app, actor.clone(), move |tx, actor, new| reviews::create(tx, actor, &id, new));
    let mut reviewed = created.await?.value()?;
    let Review { issue_id, verdict, reviewer_type, commits, .. } = reviewed.review.clone();
    if (verdict, reviewer_type) == (Verdict::Approved, ActorType::Member) && !reviewed.closed {
        for head in commits {
            match push(&app, &actor, issue_id.to_string(), head.clone()).await {
                Ok(()) => reviewed.pushed.push(head.branch),
                Err(error) if error.kind == muster_core::ErrorKind::Internal => return Err(error.into()),
                Err(error) => reviewed.warnings.push(format!("{} was not pushed: {error}", head.branch)),
            }
        }
    }
    Created::of(&reviewed)
}

async fn push(app: &App, actor: &Actor, issue: String, head: ReviewedCommit) -> muster_core::Result<()> {
    let query = BranchQuery { agent_id: Some(head.agent_id), repository: Some(head.repository_url) };
    let located =
        app.query(actor.clone(), move |db, actor| branches::to_push(db, actor, &issue, &query)).await?;
    match relay::ask(app, located.machine, located.push_if_at(Some(head.commit))).await? {
        Ok(Reply::Pushed { commit }) => {
            app.command(actor.clone(), move |tx, actor| {
                branches::record_push(tx, actor, located, &commit).map(drop)
            })
            .await
        }
        other => Err(relay::unwanted(other)),
    }
}

/// Merge into the base branch of each local repository, never over uncommitted work, and close the issue.
#[utoipa::path(post, path = "/api/issues/{id}/merge", responses((status = 200, body = Merged)))]
async fn merge_branches(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Json(wish): Json<MergeBranches>,
) -> Result<Json<Merged>> {
    let mut merged = None;
    for plan in app.query(actor.clone(), move |db, actor| merging::plan(db, actor, &id, &wish)).await? {
        let (base, commit) = match relay::ask(&app, plan.machine, plan.request.clone()).await? {
            Ok(Reply::Merged { base, commit }) => (base, commit),
            other if merged.is_some() => {
                let hint = "Another repository has been merged; `muster issue proof` shows what is left.";
                return Err(relay::unwanted(other).hint(hint).into());
            }
            other => return Err(relay::unwanted(other).into()),
        };
        let recorded =
            app.command(actor.clone(), move |tx, actor| merging::record(tx, actor, &plan, base, commit));
        merged = Some(recorded.await?);
    }
    Ok(Json(merged.ok_or_else(|| Error::internal("no merge was planned"))?))
}

/// Set a branch aside, or bring it back.
#[utoipa::path(patch, path = "/api/issues/{id}/branch", params(BranchQuery), responses((status = 200, body = Proof)))]
async fn update_branch(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Query(query): Query<BranchQuery>,
    Json(changes): Json<UpdateBranch>,
) -> Result<Json<Proof>> {
    Ok(Json(
        app.command(actor, move |tx, actor| proof::update_branch(tx, actor, &id, &query, &changes)).await?,
    ))
}

/// Bring the base into a branch and check the result. The agent starts only for a conflict or a failure.
#[utoipa::path(post, path = "/api/issues/{id}/branch/update", params(BranchQuery), responses((status = 202, body = Run)))]
async fn update_from_base(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Query(query): Query<BranchQuery>,
) -> Result<(StatusCode, Json<Run>)> {
    send(&app, actor, id, query, Upkeep::UpdateFromBase).await
}

/// Run a branch's checks again. The agent starts only for a failure.
#[utoipa::path(post, path = "/api/issues/{id}/branch/check", params(BranchQuery), responses((status = 202, body = Run)))]
async fn check_branch(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<String>,
    Query(query): Query<BranchQuery>,
) -> Result<(StatusCode, Json<Run>)> {
    send(&app, actor, id, query, Upkeep::Check).await
}

async fn send(
    app: &App,
    actor: Actor,
    issue: String,
    query: BranchQuery,
    upkeep: Upkeep,
) -> Result<(StatusCode, Json<Run>)> {
    let run = app.command(actor, move |tx, actor| proof::send(tx, actor, &issue, &query, upkeep)).await?;
    Ok((StatusCode::ACCEPTED, Json(run)))
}
