use super::*;
use crate::daemon::Daemon;

on_both_databases!(
    an_invitation_admits_one_person_once,
    an_account_joins_a_second_workspace,
    roles_follow_their_rules,
    two_owners_cannot_both_step_down,
    a_kept_link_is_no_way_back,
    removing_a_member_ends_what_was_theirs,
    an_issue_whose_agent_cannot_run_says_why,
);

async fn an_invitation_admits_one_person_once(world: World) {
    let replaced = invite(&world.owner, "ada@example.com", Role::Member).await.unwrap();
    let code = invite(&world.owner, " Ada@Example.com", Role::Admin).await.unwrap();
    assert_eq!(refusal(sign_up(&world, &replaced, PASSWORD).await), 404);
    let preview = Browser::new(&world).post("/api/auth/invitation", json!({ "code": code.expose() })).await.1;
    assert_eq!(
        (&preview["inviter_name"], &preview["invitee_email"]),
        (&json!("Owner"), &json!("ada@example.com"))
    );
    assert_eq!(refusal(sign_up(&world, &code, "too short").await), 400);
    assert_eq!(refusal(sign_up(&world, &code, &"x".repeat(257)).await), 400);

    let (one, other) =
        tokio::join!(sign_up(&world, &code, PASSWORD), sign_up(&world, &code, "another password"));
    assert!(one.is_ok() != other.is_ok());
    let joined = member(&world, "New").await;
    assert_eq!((joined.role, joined.email_verified), (Role::Admin, false));
    assert!(world.owner.invitations(world.workspace).await.unwrap().is_empty());
    assert_eq!(refusal(invite(&world.owner, "ada@example.com", Role::Member).await), 409);
    assert_eq!(refusal(invite(&world.owner, "Ada <ada@example.com>", Role::Member).await), 400);

    let revoked = invite(&world.owner, "bo@example.com", Role::Member).await.unwrap();
    let id = world.owner.invitations(world.workspace).await.unwrap()[0].id;
    world.owner.revoke_invitation(world.workspace, id).await.unwrap();
    assert_eq!(refusal(sign_up(&world, &revoked, PASSWORD).await), 404);
}

#[tokio::test]
async fn open_invitations_are_limited() {
    let world = World::sqlite().await;
    for n in 0..500 {
        invite(&world.owner, &format!("{n}@example.com"), Role::Member).await.unwrap();
    }
    assert_eq!(refusal(invite(&world.owner, "more@example.com", Role::Member).await), 400);
}

async fn an_account_joins_a_second_workspace(world: World) {
    let neighbour = neighbour(&world).await;
    let ada = world.client(&world.person("ada", Some(Role::Member)).await);
    let code = AcceptInvitation::Code(invite(&neighbour, "ada@example.com", Role::Member).await.unwrap());
    assert_eq!(refusal(world.owner.accept_invitation(&code).await), 409);
    let id = neighbour.invitations(neighbour.workspace_id().unwrap()).await.unwrap()[0].id;
    assert_eq!(
        refusal(ada.accept_invitation(&AcceptInvitation::Id(id)).await),
        404,
        "her address is not proven"
    );
    assert_eq!(ada.accept_invitation(&code).await.unwrap().name, "Next door");

    let bo = world.client(&world.person("bo", Some(Role::Member)).await);
    let code = invite(&neighbour, "bo@example.com", Role::Member).await.unwrap();
    assert_eq!(
        sign_up(&world, &code, PASSWORD).await.unwrap().user.name,
        "bo",
        "his password finds his account"
    );
    assert_eq!(bo.workspaces().await.unwrap().len(), 2);
}

async fn roles_follow_their_rules(world: World) {
    let here = world.workspace;
    let admin = world.client(&world.person("admin", Some(Role::Admin)).await);
    let plain = world.client(&world.person("plain", Some(Role::Member)).await);
    let (owner_id, plain_id) = (member(&world, "Owner").await.id, member(&world, "plain").await.id);

    assert_eq!(refusal(plain.set_role(here, plain_id, Role::Admin).await), 403);
    assert_eq!(refusal(invite(&plain, "new@example.com", Role::Member).await), 403);
    assert_eq!(refusal(plain.invitations(here).await), 403);
    assert_eq!(refusal(admin.set_role(here, plain_id, Role::Owner).await), 403);
    assert_eq!(refusal(admin.set_role(here, owner_id, Role::Member).await), 403);
    assert_eq!(refusal(admin.remove_member(here, owner_id).await), 403);
    assert_eq!(refusal(invite(&admin, "new@example.com", Role::Owner).await), 403);
    assert_eq!(refusal(world.owner.set_role(here, owner_id, Role::Admin).await), 409);
    assert_eq!(refusal(world.owner.remove_member(here, owner_id).await), 409);
    assert_eq!(refusal(world.owner.leave_workspace(here).await), 409);

    assert_eq!(admin.set_role(here, plain_id, Role::Admin).await.unwrap().role, Role::Admin);
    world.owner.set_role(here, plain_id, Role::Owner).await.unwrap();
    world.owner.leave_workspace(here).await.unwrap();
    assert_eq!(refusal(world.owner.members(here).await), 404);
}

async fn two_owners_cannot_both_step_down(world: World) {
    let replica = world.replica().await;
    let second = replica.client(&world.person("second", Some(Role::Owner)).await);
    let (first_id, second_id) = (member(&world, "Owner").await.id, member(&world, "second").await.id);
    let (one, other) = tokio::join!(
        world.owner.set_role(world.workspace, second_id, Role::Member),
        second.set_role(world.workspace, first_id, Role::Member)
    );
    assert!(one.is_ok() != other.is_ok());
    let members = second.members(world.workspace).await.unwrap();
    assert_eq!(members.iter().filter(|member| member.role == Role::Owner).count(), 1);
}

async fn a_kept_link_is_no_way_back(world: World) {
    let second = world.client(&world.person("second", Some(Role::Owner)).await);
    let as_owner = invite(&second, "one@example.com", Role::Owner).await.unwrap();
    let as_member = invite(&second, "two@example.com", Role::Member).await.unwrap();
    let id = member(&world, "second").await.id;
    world.owner.set_role(world.workspace, id, Role::Admin).await.unwrap();
    assert_eq!(refusal(sign_up(&world, &as_owner, PASSWORD).await), 404);
    assert_eq!(world.owner.invitations(world.workspace).await.unwrap().len(), 1);
    world.owner.remove_member(world.workspace, id).await.unwrap();
    assert_eq!(refusal(sign_up(&world, &as_member, PASSWORD).await), 404);
}

async fn removing_a_member_ends_what_was_theirs(world: World) {
    let ada = world.client(&world.person("ada", Some(Role::Member)).await);
    let her = member(&world, "ada").await;
    let (mut our_daemon, shared) = world.staffed().await;
    let open = AgentSettings { visibility: Some(AgentVisibility::Workspace), ..Default::default() };
    world.owner.update_agent(shared.id, &open).await.unwrap();
    let mut her_daemon = Daemon::join(&ada, 2).await;
    let settings = AgentSettings { name: Some("Hers".into()), runtime_id: Some(her_daemon.runtime), ..open };
    let hers = ada.create_agent(&settings).await.unwrap();

    let asked_by_her = ada.create_issue(&for_agent("Asked by her", &shared)).await.unwrap().identifier;
    let on_her_machine = world.assign("On her machine", &hers).await;
    let (our_order, her_order) = (our_daemon.begin().await, her_daemon.begin().await);
    let assigned = CreateIssue {
        title: "Assigned to her".into(),
        assignee_type: Some(ActorType::Member),
        assignee_id: Some(her.user_id.into()),
        ..Default::default()
    };
    let assigned = world.owner.create_issue(&assigned).await.unwrap().identifier;
    let mut board = ada.follow_events(&EventQuery::default()).await.unwrap();
    let mut transcript = ada.follow_run(our_order.lease.run_id, &MessageQuery::default()).await.unwrap();

    world.owner.remove_member(world.workspace, her.id).await.unwrap();
    while board.next().await.unwrap().is_some() {}
    while transcript.next().await.unwrap().is_some() {}
    assert_eq!(our_daemon.cancellation().await, our_order.lease);
    let inbox = world.owner.inbox(&InboxQuery::default()).await.unwrap().entries;
    for (key, why) in
        [(&asked_by_her, "ada, who asked for it, left"), (&on_her_machine, "its owner has left")]
    {
        assert!(world.owner.issue(key).await.unwrap().notice.unwrap().text.contains(why));
        let entry = inbox.iter().find(|entry| entry.identifier.as_ref() == Some(key)).unwrap();
        assert!(entry.need == Some(InboxKind::Blocked) && entry.excerpt.as_ref().unwrap().contains(why));
    }
    let copy = "muster agent copy Hers --runtime";
    assert!(hint(world.owner.rerun(&on_her_machine).await).contains(copy));
    assert!(hint(world.owner.restore_agent(hers.id).await).contains(copy));
    let twin = AgentSettings { name: Some("Twin".into()), ..settings };
    assert!(hint(world.owner.create_agent(&twin).await).contains("--runtime"));
    for (key, order) in [(asked_by_her, our_order), (on_her_machine, her_order)] {
        assert_eq!(world.runs(&key).await[0].status, RunStatus::Cancelled);
        assert_eq!(refusal(world.client(&order.token).me().await), 401);
    }
    assert_eq!(refusal(world.client(&her_daemon.enrolment.credential).link().await), 401);
    assert_eq!(world.owner.runtimes().await.unwrap().len(), 1);
    assert!(world.owner.agent(hers.id).await.unwrap().archived_at.is_some());
    assert_eq!(world.owner.issue(&assigned).await.unwrap().assignee_id, None);
    assert_eq!(refusal(ada.issue(&assigned).await), 404);

    let former = format!("/api/workspaces/{}/former-members", world.workspace);
    assert_eq!(world.send(Method::GET, &former, "").await.1[0]["name"], "ada");
    let code = invite(&world.owner, "ada@example.com", Role::Member).await.unwrap();
    ada.accept_invitation(&AcceptInvitation::Code(code)).await.unwrap();
    assert_eq!(world.send(Method::GET, &former, "").await.1, json!([]));
}

fn hint<T>(result: muster_client::Result<T>) -> String {
    let Err(muster_client::Error::Refused { body, .. }) = result else { panic!("it was not refused") };
    body.hint.unwrap()
}

async fn an_issue_whose_agent_cannot_run_says_why(world: World) {
    let (daemon, agent) = world.staffed().await;
    let key = world.assign("Fix", &agent).await;
    let notice = async || world.owner.issue(&key).await.unwrap().notice.unwrap().text;
    world.owner.archive_agent(agent.id).await.unwrap();
    assert!(notice().await.contains("`muster agent restore Builder`"));
    world.set_status(&key, "in_progress").await;
    assert!(notice().await.contains("`muster agent restore Builder`"));

    world.owner.restore_agent(agent.id).await.unwrap();
    world.owner.rerun(&key).await.unwrap();
    assert_eq!(world.owner.inbox_count().await.unwrap().needs_you, 0);
    world.owner.remove_machine(daemon.enrolment.machine_id).await.unwrap();
    assert!(notice().await.contains("`muster agent update Builder --runtime"));
    assert_eq!(world.owner.inbox_count().await.unwrap().needs_you, 1);
}
