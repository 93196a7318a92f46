use muster_testkit::eventually;

use super::*;

on_both_databases!(the_log_is_paged_and_filtered, an_accounts_acts_reach_each_of_its_workspaces);

async fn the_log_is_paged_and_filtered(world: World) {
    let ada = world.client(&world.person("ada", Some(Role::Member)).await);
    let her = member(&world, "ada").await;
    assert_eq!(refusal(ada.audit(world.workspace, &AuditQuery::default()).await), 403);
    let seen = ada.events(&EventQuery { after: Some(0) }).await.unwrap().events;
    assert!(seen.iter().all(|event| event.subject_type == SubjectType::Member));

    let token = ada.create_token(&CreateToken { name: "CI".into(), expires_in_days: None }).await.unwrap();
    ada.revoke_token(token.details.id).await.unwrap();
    world.issue("Not audited").await;
    world.owner.set_role(world.workspace, her.id, Role::Admin).await.unwrap();
    session(Browser::new(&world).try_password(&her.email, PASSWORD).await);
    world.owner.remove_member(world.workspace, her.id).await.unwrap();

    let read = async |query: AuditQuery| world.owner.audit(world.workspace, &query).await;
    let (mut lines, mut before) = (Vec::new(), Some(i64::MAX));
    while before.is_some() {
        let page = read(AuditQuery { before, limit: Some(3), ..Default::default() }).await.unwrap();
        before = page.next_before;
        lines.extend(page.entries.into_iter().map(|entry| {
            format!("{} {} {}", entry.actor_name.unwrap(), entry.action, entry.subject_name.unwrap())
        }));
    }
    let expected = [
        "Owner removed ada",
        "ada signed_in ada",
        "Owner role_changed ada",
        "ada revoked CI",
        "ada created CI",
        "ada joined ada",
        "Owner created ada@example.com",
        "Owner created The server's own CLI",
    ];
    assert_eq!(lines, expected);

    let count = async |query| read(query).await.unwrap().entries.len();
    let text = |text: &str| Some(text.to_owned());
    assert_eq!(count(AuditQuery { action: text("removed,joined"), ..Default::default() }).await, 2);
    assert_eq!(count(AuditQuery { subject_type: text("token"), ..Default::default() }).await, 3);
    assert_eq!(count(AuditQuery { involving: Some(her.user_id.into()), ..Default::default() }).await, 6);
    assert_eq!(count(AuditQuery { since: text("2999-01-01T00:00:00Z"), ..Default::default() }).await, 0);
    assert_eq!(count(AuditQuery { until: text("2001-01-01T00:00:00Z"), ..Default::default() }).await, 0);
    assert_eq!(refusal(read(AuditQuery { action: text("danced"), ..Default::default() }).await), 400);
    assert_eq!(refusal(read(AuditQuery { limit: Some(201), ..Default::default() }).await), 400);
}

async fn an_accounts_acts_reach_each_of_its_workspaces(world: World) {
    let neighbour = neighbour(&world).await;
    Browser::new(&world)
        .with("x-forwarded-for", "192.0.2.5")
        .try_password("neighbour@example.com", "wrong")
        .await;
    let query = AuditQuery { action: Some("sign_in_failed".into()), ..Default::default() };
    for admin in [&world.owner, &neighbour] {
        let read = async || admin.audit(admin.workspace_id().unwrap(), &query).await.unwrap().entries.pop();
        let failure = eventually("the failure's entry", read).await;
        assert_eq!((failure.actor_id, &failure.details["ip"]), (None, &json!("192.0.2.5")));
    }
}
