use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{
    AcceptInvitation, AuditPage, AuditQuery, CreateInvitation, FormerMember, Invitation, InvitationId,
    IssuedInvitation, Member, MemberId, ReceivedInvitation, RedeemSignInLink, Session, SignUp, UpdateMember,
    Workspace, WorkspaceId,
};
use muster_core::access::Account;
use muster_core::members::{self, invitations};
use muster_core::sign_in::Visitor;
use muster_core::sign_in::passwords::{self, Attempt};
use muster_core::{Lock, audit, workspaces};

use super::{Routes, created, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{InPath, Json, Path, Query};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_members, invite))
        .routes(routes!(update_member, remove_member))
        .routes(routes!(list_former_members))
        .routes(routes!(leave_workspace))
        .routes(routes!(list_invitations))
        .routes(routes!(revoke_invitation))
        .routes(routes!(preview_invitation))
        .routes(routes!(sign_up))
        .routes(routes!(list_received_invitations))
        .routes(routes!(accept_invitation))
        .routes(routes!(read_audit_log))
}

/// A workspace's people.
#[utoipa::path(get, path = "/api/workspaces/{id}/members", params(("id" = WorkspaceId, Path)), responses((status = 200, body = Vec<Member>)))]
async fn list_members(State(app): State<App>, InPath(actor): InPath) -> Result<Json<Vec<Member>>> {
    Ok(Json(app.query(actor, workspaces::members).await?))
}

/// Invite someone. Inviting an address again replaces its invitation.
#[utoipa::path(
    post,
    path = "/api/workspaces/{id}/members",
    params(("id" = WorkspaceId, Path)),
    request_body = CreateInvitation,
    responses((status = 201, body = IssuedInvitation))
)]
async fn invite(
    State(app): State<App>,
    InPath(actor): InPath,
    request: Creation<CreateInvitation>,
) -> Result<Created<IssuedInvitation>> {
    let site = app.site();
    let invitation =
        request.run(&app, actor, move |tx, actor, new| invitations::create(tx, actor, &site, new)).await?;
    app.mail_queued.notify_one();
    Ok(invitation)
}

/// Change a member's role. Only an owner makes or unmakes an owner.
#[utoipa::path(
    patch,
    path = "/api/workspaces/{id}/members/{member_id}",
    params(("id" = WorkspaceId, Path), ("member_id" = MemberId, Path)),
    responses((status = 200, body = Member))
)]
async fn update_member(
    State(app): State<App>,
    InPath(actor): InPath,
    Path((_workspace, id)): Path<(WorkspaceId, MemberId)>,
    Json(changes): Json<UpdateMember>,
) -> Result<Json<Member>> {
    Ok(Json(app.command(actor, move |tx, actor| members::update(tx, actor, id, changes)).await?))
}

/// Remove a member, which ends their streams, machines and runs.
#[utoipa::path(
    delete,
    path = "/api/workspaces/{id}/members/{member_id}",
    params(("id" = WorkspaceId, Path), ("member_id" = MemberId, Path)),
    responses((status = 204))
)]
async fn remove_member(
    State(app): State<App>,
    InPath(actor): InPath,
    Path((_workspace, id)): Path<(WorkspaceId, MemberId)>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| members::remove(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The names of those who have left.
#[utoipa::path(get, path = "/api/workspaces/{id}/former-members", params(("id" = WorkspaceId, Path)), responses((status = 200, body = Vec<FormerMember>)))]
async fn list_former_members(
    State(app): State<App>,
    InPath(actor): InPath,
) -> Result<Json<Vec<FormerMember>>> {
    Ok(Json(app.query(actor, members::former).await?))
}

/// Leave a workspace. Its last owner cannot.
#[utoipa::path(post, path = "/api/workspaces/{id}/leave", params(("id" = WorkspaceId, Path)), responses((status = 204)))]
async fn leave_workspace(State(app): State<App>, InPath(actor): InPath) -> Result<StatusCode> {
    app.command(actor, members::leave).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The invitations that nobody has accepted.
#[utoipa::path(get, path = "/api/workspaces/{id}/invitations", params(("id" = WorkspaceId, Path)), responses((status = 200, body = Vec<Invitation>)))]
async fn list_invitations(State(app): State<App>, InPath(actor): InPath) -> Result<Json<Vec<Invitation>>> {
    Ok(Json(app.query(actor, invitations::list).await?))
}

/// Stop an invitation's links from working.
#[utoipa::path(
    delete,
    path = "/api/workspaces/{id}/invitations/{invitation_id}",
    params(("id" = WorkspaceId, Path), ("invitation_id" = InvitationId, Path)),
    responses((status = 204))
)]
async fn revoke_invitation(
    State(app): State<App>,
    InPath(actor): InPath,
    Path((_workspace, id)): Path<(WorkspaceId, InvitationId)>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| invitations::revoke(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// What an invitation's link is for.
#[utoipa::path(post, path = "/api/auth/invitation", security(), responses((status = 200, body = ReceivedInvitation)))]
async fn preview_invitation(
    State(app): State<App>,
    Json(link): Json<RedeemSignInLink>,
) -> Result<Json<ReceivedInvitation>> {
    Ok(Json(app.read(move |db| invitations::preview(db, &link.code)).await?))
}

/// Accept an invitation with a new account, or with the one that has this password.
#[utoipa::path(post, path = "/api/auth/sign-up", security(), responses((status = 201, body = Session)))]
async fn sign_up(
    State(app): State<App>,
    visitor: Visitor,
    Json(form): Json<SignUp>,
) -> Result<(StatusCode, Json<Session>)> {
    let (code, from) = (form.code.clone(), visitor.clone());
    let attempt = app.write(Lock::Accounts, move |tx| Attempt::at_invitation(tx, &code, &from)).await?;
    let guess = app.guess(attempt, form.password.clone()).await?;
    let (session, claim) = app.account(move |tx| passwords::sign_up(tx, &form, &guess, &visitor)).await?;
    app.write(claim.lock(), move |tx| invitations::accept(tx, &claim)).await?;
    Ok(created(session))
}

/// The invitations to the caller's address, once that is proven.
#[utoipa::path(get, path = "/api/invitations", responses((status = 200, body = Vec<ReceivedInvitation>)))]
async fn list_received_invitations(
    State(app): State<App>,
    account: Account,
) -> Result<Json<Vec<ReceivedInvitation>>> {
    Ok(Json(app.read(move |db| invitations::received(db, &account)).await?))
}

/// Accept an invitation to the caller's address.
#[utoipa::path(post, path = "/api/invitations/accept", responses((status = 200, body = Workspace)))]
async fn accept_invitation(
    State(app): State<App>,
    account: Account,
    Json(which): Json<AcceptInvitation>,
) -> Result<Json<Workspace>> {
    let claim = app.account(move |tx| invitations::claim(tx, &account, &which)).await?;
    Ok(Json(app.write(claim.lock(), move |tx| invitations::accept(tx, &claim)).await?))
}

/// Sign-ins, tokens, roles, access changes and secret reads. For owners and admins.
#[utoipa::path(get, path = "/api/workspaces/{id}/audit", params(("id" = WorkspaceId, Path), AuditQuery), responses((status = 200, body = AuditPage)))]
async fn read_audit_log(
    State(app): State<App>,
    InPath(actor): InPath,
    Query(query): Query<AuditQuery>,
) -> Result<Json<AuditPage>> {
    Ok(Json(app.query(actor, move |db, actor| audit::list(db, actor, &query)).await?))
}
