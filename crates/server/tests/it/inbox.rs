use std::time::Duration;

use muster_api::InboxKind::*;
use muster_api::daemon::Outcome;
use muster_api::*;
use muster_client::Client;
use muster_server::Smtp;
use muster_testkit::eventually;
use muster_testkit::services::Mailpit;
use reqwest::Method;

use crate::daemon::finished;
use crate::world::*;

on_both_databases!(
    those_with_a_part_subscribe_and_hear_of_others_acts,
    an_unsubscribe_sticks,
    mentions_are_told_once_and_not_from_code,
    what_an_agent_waits_for_comes_first,
    entries_are_read_archived_and_snoozed,
    an_inbox_and_its_events_are_private,
    a_deleted_issue_and_a_removed_member_leave_nothing_behind,
    restoring_an_issue_brings_back_its_notice_and_entries,
    a_burst_of_unread_news_is_one_mail,
);

struct Person {
    client: Client,
    id: UserId,
}

impl Person {
    async fn new(world: &World, name: &'static str) -> Self {
        Self::of(world.client(&world.person(name, Some(Role::Member)).await)).await
    }

    async fn of(client: Client) -> Self {
        Self { id: client.me().await.unwrap().id, client }
    }

    fn mention(&self) -> String {
        format!("[@Name](mention://member/{})", self.id)
    }

    async fn say(&self, key: &str, content: &str) -> muster_api::Comment {
        let comment = CreateComment { content: content.into(), ..Default::default() };
        self.client.add_comment(key, &comment).await.unwrap()
    }

    async fn folder(&self, folder: InboxFolder) -> Vec<InboxEntry> {
        self.client.inbox(&InboxQuery { folder: Some(folder), ..Default::default() }).await.unwrap().entries
    }

    async fn inbox(&self) -> Vec<InboxEntry> {
        self.folder(InboxFolder::Inbox).await
    }

    /// The kinds of the unread entries, which are then marked as read.
    async fn news(&self) -> Vec<InboxKind> {
        let unread = self.inbox().await.iter().filter(|entry| entry.unread).map(|entry| entry.kind).collect();
        self.mark(UpdateInbox { scope: Some(InboxScope::All), unread: Some(false), ..Default::default() })
            .await;
        unread
    }

    async fn mark(&self, changes: UpdateInbox) -> InboxCount {
        self.client.update_inbox(&changes).await.unwrap()
    }
}

async fn team(world: &World) -> [Person; 3] {
    world.issue("Talk").await;
    [Person::of(world.owner.clone()).await, Person::new(world, "ada").await, Person::new(world, "bo").await]
}

async fn reasons(world: &World, key: &str) -> Vec<String> {
    world
        .owner
        .subscribers(key)
        .await
        .unwrap()
        .iter()
        .map(|subscriber| subscriber.reason.to_string())
        .collect()
}

async fn those_with_a_part_subscribe_and_hear_of_others_acts(world: World) {
    let [owner, ada, bo] = team(&world).await;
    let to_ada = UpdateIssue {
        assignee_type: Some(Some(ActorType::Member)),
        assignee_id: Some(Some(ada.id.into())),
        ..Default::default()
    };
    world.owner.update_issue("MUS-1", &to_ada).await.unwrap();
    bo.say("MUS-1", "First").await;
    let last = bo.say("MUS-1", "**Second**").await;
    assert_eq!(reasons(&world, "MUS-1").await, ["creator", "assignee", "commenter"]);
    assert_eq!(owner.inbox().await[0].excerpt.as_deref(), Some("Second"));
    assert_eq!(
        [owner.news().await, ada.news().await, bo.news().await],
        [vec![Comment], vec![Assigned], vec![]]
    );

    bo.client.delete_comment(last.id).await.unwrap();
    assert_eq!(owner.inbox().await[0].excerpt, None);

    let muting = UpdateInboxPreferences { muted: Some(vec![StatusChanged]), emailed: None };
    assert_eq!(bo.client.update_inbox_preferences(&muting).await.unwrap().muted, [StatusChanged]);
    ada.client.update_issue("MUS-1", &status_change("done")).await.unwrap();
    assert_eq!(
        [owner.news().await, ada.news().await, bo.news().await],
        [vec![StatusChanged], vec![], vec![]]
    );
}

async fn an_unsubscribe_sticks(world: World) {
    let [owner, ada, _] = team(&world).await;
    assert_eq!(
        world.send(Method::POST, "/api/issues/MUS-1/unsubscribe", "null").await.1["subscribed"],
        false
    );
    owner.say("MUS-1", "One last word").await;
    ada.say("MUS-1", &owner.mention()).await;
    assert_eq!(owner.news().await, [Mentioned]);
    ada.say("MUS-1", "More").await;
    assert_eq!((owner.news().await, reasons(&world, "MUS-1").await), (vec![], vec!["commenter".to_owned()]));

    let named =
        |id: UserId| SubscriberChoice { user_type: Some(ActorType::Member), user_id: Some(id.into()) };
    let (mut daemon, agent) = world.staffed().await;
    world.assign("Fix", &agent).await;
    let run = world.client(&daemon.begin().await.token);
    assert_eq!(refusal(run.subscribe("MUS-1", &named(owner.id)).await), 403);
    assert_eq!(refusal(run.unsubscribe("MUS-1", &named(ada.id)).await), 403);
    assert_eq!(refusal(ada.client.subscribe("MUS-1", &named(UserId::random())).await), 400);

    world.owner.subscribe("MUS-1", &SubscriberChoice::default()).await.unwrap();
    ada.say("MUS-1", "Again").await;
    assert_eq!(owner.news().await, [Comment]);
}

async fn mentions_are_told_once_and_not_from_code(world: World) {
    let [owner, ada, bo] = team(&world).await;
    let outsider = Person::of(world.client(&world.person("outsider", None).await)).await;
    let text = format!("{} {} `{}`\n\n```\n@all\n```", ada.mention(), outsider.mention(), bo.mention());
    let comment = owner.say("MUS-1", &text).await;
    assert_eq!([ada.news().await, bo.news().await], [vec![Mentioned], vec![]]);
    assert_eq!(reasons(&world, "MUS-1").await, ["creator", "mentioned"]);

    let edit = UpdateComment { content: ada.mention() + &bo.mention(), ..Default::default() };
    world.owner.update_comment(comment.id, &edit).await.unwrap();
    assert_eq!([ada.news().await, bo.news().await], [vec![], vec![Mentioned]]);

    let to_all =
        CreateIssue { title: "Party".into(), description: Some("@all come".into()), ..Default::default() };
    world.owner.create_issue(&to_all).await.unwrap();
    assert_eq!(
        [owner.news().await, ada.news().await, bo.news().await],
        [vec![], vec![Mentioned], vec![Mentioned]]
    );
    assert_eq!(reasons(&world, "MUS-2").await, ["creator"]);
}

async fn what_an_agent_waits_for_comes_first(world: World) {
    let [owner, ada, _] = team(&world).await;
    let (mut daemon, agent) = world.staffed().await;
    let issue =
        ada.client.create_issue(&CreateIssue { title: "Fix".into(), ..Default::default() }).await.unwrap();
    let key = &issue.identifier;
    let (assignee_type, assignee_id) = (Some(Some(ActorType::Agent)), Some(Some(agent.id.into())));
    world
        .owner
        .update_issue(key, &UpdateIssue { assignee_type, assignee_id, ..Default::default() })
        .await
        .unwrap();
    let order = daemon.begin().await;
    assert_eq!(reasons(&world, key).await, ["creator", "delegated"]);
    assert!(owner.inbox().await.is_empty());
    let first = async || {
        let entry = owner.inbox().await.remove(0);
        (entry.kind, entry.need, entry.excerpt.unwrap_or_default())
    };

    world
        .client(&order.token)
        .ask(&Ask { text: "Cents or mills?".into(), ..Default::default() })
        .await
        .unwrap();
    daemon.complete(&order, "I have asked").await;
    ada.say("MUS-1", "Newer, but it can wait").await;
    assert_eq!(first().await, (Question, Some(Question), "Cents or mills?".into()));
    assert_eq!(world.owner.inbox_count().await.unwrap(), InboxCount { unread: 2, needs_you: 1 });

    owner.say(key, "Cents").await;
    assert_eq!(ada.client.inbox_count().await.unwrap().needs_you, 0);
    let order = daemon.begin().await;
    let failure = Failure {
        reason: FailureReason::AgentError,
        message: "No login.".into(),
        next_step: "Log in.".into(),
    };
    daemon.report(order.lease, [finished(Outcome::Failed(failure))]).await;
    assert_eq!(first().await, (RunFailed, Some(RunFailed), "No login.".into()));

    world.owner.rerun(key).await.unwrap();
    let order = daemon.begin().await;
    daemon.complete(&order, "It uses cents now").await;
    assert_eq!(first().await, (Review, Some(Review), "It uses cents now".into()));
    world.set_status(key, "done").await;
    assert_eq!(world.owner.inbox_count().await.unwrap().needs_you, 0);
}

async fn entries_are_read_archived_and_snoozed(world: World) {
    let [owner, ada, _] = team(&world).await;
    world.issue("Other").await;
    ada.say("MUS-2", "Hello").await;
    ada.say("MUS-1", "Hello").await;
    let one = UpdateInbox { ids: vec![owner.inbox().await[0].id], ..Default::default() };
    assert_eq!(owner.mark(UpdateInbox { unread: Some(false), ..one.clone() }).await.unread, 1);
    owner
        .mark(UpdateInbox { scope: Some(InboxScope::Read), archived: Some(true), ..Default::default() })
        .await;
    assert_eq!(owner.folder(InboxFolder::Archived).await[0].identifier.as_deref(), Some("MUS-1"));
    ada.say("MUS-1", "News brings it back").await;
    assert_eq!(owner.news().await, [Comment, Comment]);

    let snooze = |until| UpdateInbox { snoozed_until: Some(Some(until)), ..one.clone() };
    let after = |seconds| Timestamp::now() + Duration::from_secs(seconds);
    owner.mark(snooze(after(3_600))).await;
    ada.say("MUS-1", "Chatter does not wake it").await;
    assert_eq!((owner.news().await, owner.folder(InboxFolder::Snoozed).await.len()), (vec![], 1));
    ada.say("MUS-1", &owner.mention()).await;
    assert_eq!(owner.news().await, [Mentioned]);

    for changes in [
        snooze(Timestamp::now()),
        snooze(after(400 * 86_400)),
        one.clone(),
        UpdateInbox { archived: Some(true), ..Default::default() },
        UpdateInbox { archived: Some(true), ids: vec![one.ids[0]; 1_001], ..Default::default() },
    ] {
        assert_eq!(refusal(world.owner.update_inbox(&changes).await), 400);
    }
    assert_eq!(owner.mark(snooze(after(3_600))).await.unread, 0);
    world.behind_its_back(|tx| muster_core::inbox::age(tx, Duration::from_secs(3_600))).await;
    eventually("the snooze to end", async || {
        (world.owner.inbox_count().await.ok()?.unread == 1).then_some(())
    })
    .await;
}

async fn an_inbox_and_its_events_are_private(world: World) {
    let [owner, ada, bo] = team(&world).await;
    let (mut daemon, agent) = world.staffed().await;
    world.assign("Fix", &agent).await;
    let run = world.client(&daemon.begin().await.token);
    bo.say("MUS-1", &ada.mention()).await;

    let heard = async |client: &Client| {
        let events = client.events(&EventQuery { after: Some(0) }).await.unwrap().events.into_iter();
        let private = events.filter(|event| event.subject_type == SubjectType::Inbox);
        private.map(|event| event.inbox.unwrap().kind).collect::<Vec<_>>()
    };
    assert_eq!([heard(&owner.client).await, heard(&ada.client).await], [[Comment], [Mentioned]]);
    assert_eq!([heard(&bo.client).await, heard(&run).await], [[], []]);
    assert_eq!(refusal(run.inbox(&InboxQuery::default()).await), 403);
    let hers = UpdateInbox { ids: vec![ada.inbox().await[0].id], archived: Some(true), ..Default::default() };
    assert_eq!(refusal(world.owner.update_inbox(&hers).await), 400);
}

async fn a_deleted_issue_and_a_removed_member_leave_nothing_behind(world: World) {
    let [owner, ada, _] = team(&world).await;
    let comment = ada.say("MUS-1", "Hello").await;
    let file = ada.client.upload("a.txt", "a", 1, Some("MUS-1")).await.unwrap();
    assert_eq!(world.send(Method::DELETE, "/api/issues/MUS-1", "").await.0, 204);
    assert_eq!(world.owner.inbox_count().await.unwrap().unread, 0);
    assert_eq!(refusal(world.owner.comment(comment.id).await), 404);
    assert_eq!(world.request(Method::GET, &file.download_url).send().await.unwrap().status(), 404);

    let hers =
        ada.client.create_issue(&CreateIssue { title: "Hers".into(), ..Default::default() }).await.unwrap();
    ada.say(&world.issue("His").await.identifier, "Goodbye").await;
    let members = world.owner.members(world.workspace).await.unwrap();
    let membership = members.iter().find(|member| member.user_id == ada.id).unwrap();
    world.owner.remove_member(world.workspace, membership.id).await.unwrap();
    owner.say(&hers.identifier, &ada.mention()).await;
    assert_eq!(
        [reasons(&world, "MUS-2").await, reasons(&world, "MUS-3").await],
        [["commenter"], ["creator"]]
    );
}

async fn restoring_an_issue_brings_back_its_notice_and_entries(world: World) {
    let [owner, ada, _] = team(&world).await;
    let (mut daemon, agent) = world.staffed().await;
    let key = world.assign("Fix", &agent).await;
    let order = daemon.begin().await;
    ada.client.subscribe(&key, &SubscriberChoice::default()).await.unwrap();
    let failure = Failure {
        reason: FailureReason::AgentError,
        message: "It broke.".into(),
        next_step: "Retry.".into(),
    };
    daemon.report(order.lease, [finished(Outcome::Failed(failure))]).await;
    let hour = Duration::from_secs(3_600);
    owner.say("MUS-1", &ada.mention()).await;
    let snoozed_until = Some(Some(Timestamp::now() + hour));
    ada.mark(UpdateInbox { scope: Some(InboxScope::All), snoozed_until, ..Default::default() }).await;
    let state = async || {
        let notice = world.owner.issue(&key).await.unwrap().notice;
        serde_json::json!([notice, owner.inbox().await, world.owner.inbox_count().await.unwrap()])
    };
    let before = state().await;
    assert_eq!([&before[0]["text"], &before[1][0]["need"]], ["It broke.", "run_failed"]);
    let after = Some(world.owner.events(&EventQuery::default()).await.unwrap().seq);

    assert_eq!(world.send(Method::DELETE, &format!("/api/issues/{key}"), "").await.0, 204);
    assert_eq!(world.owner.inbox_count().await.unwrap(), InboxCount { unread: 0, needs_you: 0 });
    assert_eq!(world.owner.inbox(&InboxQuery::default()).await.unwrap().total, 0);
    world.behind_its_back(move |tx| muster_core::inbox::age(tx, hour)).await;
    let woken = eventually("the other snooze to end", async || ada.inbox().await.pop()).await;
    assert_eq!((woken.identifier.as_deref(), ada.inbox().await.len()), (Some("MUS-1"), 1));

    assert_eq!(world.send(Method::POST, &format!("/api/issues/{key}/restore"), "").await.0, 200);
    assert_eq!(state().await, before);
    let events = world.owner.events(&EventQuery { after }).await.unwrap().events.into_iter();
    let heard: Vec<_> = events.filter(|event| event.inbox.is_some()).map(|event| event.action).collect();
    assert_eq!(heard, [Action::Deleted, Action::Restored]);
    eventually("its snooze to end", async || (ada.inbox().await.len() == 2).then_some(())).await;
}

async fn a_burst_of_unread_news_is_one_mail(without_mail: World) {
    const ADA: &str = "ada@example.com";
    let mailpit = Mailpit::start().await;
    let smtp = Smtp::new(&mailpit.smtp_url.as_str().into(), "muster@example.com").unwrap();
    let world = without_mail.with(|config| config.smtp = Some(smtp)).await;
    drop(without_mail);
    world.owner.invite(world.workspace, &CreateInvitation { email: ADA.into(), role: None }).await.unwrap();
    let invitation = mailpit.take(ADA).await.text;
    let code = code_of(&invitation.lines().find(|line| line.starts_with("http")).unwrap().into());
    let session =
        world.owner.sign_up(&SignUp { code, name: "Ada".into(), password: PASSWORD.into() }).await.unwrap();
    let (owner, ada) =
        (Person::of(world.owner.clone()).await, Person::of(world.client(&session.token)).await);
    // Bo joins by the copied link, and leaves the mailed one unused.
    let unproven = Person::new(&world, "bo").await;
    mailpit.take("bo@example.com").await;
    for person in [&ada, &unproven] {
        let wishes = UpdateInboxPreferences { emailed: Some(vec![Mentioned]), muted: None };
        person.client.update_inbox_preferences(&wishes).await.unwrap();
    }

    owner.say(&world.issue("Seen in the app").await.identifier, "@all").await;
    ada.news().await;
    for title in ["Refunds", "Rounding"] {
        let key = world.issue(title).await.identifier;
        for number in 1..=3 {
            owner.say(&key, &format!("@all note {number}")).await;
        }
    }
    world.behind_its_back(|tx| muster_core::inbox::age(tx, Duration::from_secs(5 * 60))).await;
    let mail = mailpit.take(ADA).await;
    assert!(mail.subject.starts_with("News on 2 issues"), "{}", mail.subject);
    for words in ["MUS-2 Refunds", "MUS-3 Rounding", "Owner mentioned you: @all note 3", "/inbox?issue=MUS-3"]
    {
        assert!(mail.text.contains(words), "{}", mail.text);
    }
    assert!(mailpit.unread(ADA).await.is_empty() && mailpit.unread("bo@example.com").await.is_empty());
}
