use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{
    CreateProject, CreateResource, Project, ProjectId, ProjectList, ProjectQuery, Resource, ResourceId,
    ResourceList, ResourceRef, UpdateProject, UpdateResource,
};
use muster_core::repositories::{self, Tried};
use muster_core::{Actor, projects};

use super::{Routes, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path, Query};
use crate::relay;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_projects, create_project))
        .routes(routes!(get_project, update_project, delete_project))
        .routes(routes!(list_resources, add_resource))
        .routes(routes!(update_resource, remove_resource))
}

/// Every project.
#[utoipa::path(get, path = "/api/projects", params(ProjectQuery), responses((status = 200, body = ProjectList)))]
async fn list_projects(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<ProjectQuery>,
) -> Result<Json<ProjectList>> {
    Ok(Json(app.query(actor, move |db, actor| projects::list(db, actor, &query)).await?))
}

/// Make a project. A daemon of the caller's tries each repository first.
#[utoipa::path(post, path = "/api/projects", request_body = CreateProject, responses((status = 201, body = Project)))]
async fn create_project(
    State(app): State<App>,
    actor: Actor,
    request: Creation<CreateProject>,
) -> Result<Created<Project>> {
    let new = &request.input;
    repositories::require_room_for(new.resources.len())?;
    let trials = new.resources.iter().map(|resource| try_out(&app, &actor, resource.resource_ref.clone()));
    let tried = futures_util::future::try_join_all(trials).await?;
    request.run(&app, actor, |tx, actor, new| projects::create(tx, actor, new, tried)).await
}

/// One project.
#[utoipa::path(
    get,
    path = "/api/projects/{id}",
    params(("id" = ProjectId, Path)),
    responses((status = 200, body = Project))
)]
async fn get_project(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ProjectId>,
) -> Result<Json<Project>> {
    Ok(Json(app.query(actor, move |db, actor| projects::get(db, actor, id)).await?))
}

/// Change a project.
#[utoipa::path(
    put,
    path = "/api/projects/{id}",
    params(("id" = ProjectId, Path)),
    responses((status = 200, body = Project))
)]
async fn update_project(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ProjectId>,
    Json(changes): Json<UpdateProject>,
) -> Result<Json<Project>> {
    Ok(Json(app.command(actor, move |tx, actor| projects::update(tx, actor, id, changes)).await?))
}

/// Delete a project. Its issues stay.
#[utoipa::path(
    delete,
    path = "/api/projects/{id}",
    params(("id" = ProjectId, Path)),
    responses((status = 204))
)]
async fn delete_project(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ProjectId>,
) -> Result<StatusCode> {
    while !app.command(actor.clone(), move |tx, actor| projects::delete_step(tx, actor, id)).await? {}
    Ok(StatusCode::NO_CONTENT)
}

/// A project's repositories.
#[utoipa::path(
    get,
    path = "/api/projects/{id}/resources",
    params(("id" = ProjectId, Path)),
    responses((status = 200, body = ResourceList))
)]
async fn list_resources(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ProjectId>,
) -> Result<Json<ResourceList>> {
    Ok(Json(app.query(actor, move |db, actor| repositories::list(db, actor, id)).await?))
}

/// Link a repository or a local directory. Only a machine's owner can link a path on it.
#[utoipa::path(
    post,
    path = "/api/projects/{id}/resources",
    params(("id" = ProjectId, Path)),
    request_body = CreateResource,
    responses((status = 201, body = Resource))
)]
async fn add_resource(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<ProjectId>,
    request: Creation<CreateResource>,
) -> Result<Created<Resource>> {
    let tried = try_out(&app, &actor, request.input.resource_ref.clone()).await?;
    request.run(&app, actor, move |tx, actor, new| repositories::add(tx, actor, id, new, tried)).await
}

/// Change a linked repository.
#[utoipa::path(put, path = "/api/projects/{id}/resources/{resource_id}", responses((status = 200, body = Resource)))]
async fn update_resource(
    State(app): State<App>,
    actor: Actor,
    Path((id, resource_id)): Path<(ProjectId, ResourceId)>,
    Json(changes): Json<UpdateResource>,
) -> Result<Json<Resource>> {
    let tried = match changes.resource_ref.clone() {
        Some(repository) => Some(try_out(&app, &actor, repository).await?),
        None => None,
    };
    Ok(Json(
        app.command(actor, move |tx, actor| {
            repositories::update(tx, actor, (id, resource_id), changes, tried)
        })
        .await?,
    ))
}

/// Unlink a repository.
#[utoipa::path(delete, path = "/api/projects/{id}/resources/{resource_id}", responses((status = 204)))]
async fn remove_resource(
    State(app): State<App>,
    actor: Actor,
    Path((id, resource_id)): Path<(ProjectId, ResourceId)>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| repositories::remove(tx, actor, (id, resource_id))).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn try_out(app: &App, actor: &Actor, repository: ResourceRef) -> muster_core::Result<Tried> {
    let checked =
        app.query(actor.clone(), move |db, actor| repositories::check(db, actor, repository)).await?;
    let Some((machine, probe)) = checked.probe() else { return checked.tried(None) };
    checked.tried(Some(relay::ask(app, machine, probe).await?))
}
