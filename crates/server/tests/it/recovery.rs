//! Faults that are not the agent's own: retries, holds, long waits and the sweep.

use std::time::Duration;

use muster_api::daemon::{Order, Outcome, Progress};
use muster_api::*;
use muster_core::runs::watch;
use muster_core::{fixtures, link};

use crate::daemon::*;
use crate::world::*;

on_both_databases!(
    infrastructure_faults_retry_with_backoff_and_the_agents_own_do_not,
    a_chats_turn_and_a_mention_are_retried_too,
    a_quota_holds_the_account_until_its_reset_and_one_run_tries_first,
    a_rejected_login_holds_the_queue_and_tells_its_owner,
    a_machine_that_was_given_up_still_hands_in_its_result,
    a_run_that_was_given_up_is_not_sent_again_until_it_has_stopped,
    a_manual_retry_keeps_the_conversation_unless_it_is_fresh,
    a_lost_wake_up_and_a_wait_of_months_lose_no_work,
    every_ending_frees_the_issue_and_the_slot,
    the_sweep_finds_an_issue_that_only_looks_active,
);

const HOUR: Duration = Duration::from_hours(1);

pub fn failure(reason: FailureReason) -> Failure {
    Failure { reason, message: "It broke.".into(), next_step: "Run `claude auth login` on laptop.".into() }
}

fn failed(reason: FailureReason) -> Progress {
    finished(Outcome::Failed(failure(reason)))
}

impl World {
    pub async fn wait_of(&self, key: &str) -> Option<WaitReason> {
        self.runs(key).await.remove(0).wait.map(|wait| wait.reason)
    }

    /// As if the machine had last been heard from that long ago.
    pub async fn lose(&self, daemon: &Daemon, seconds: u64) {
        let (machine, workspace) = (daemon.enrolment.machine_id, self.workspace);
        self.behind_its_back(move |tx| {
            fixtures::silence(tx, machine, Duration::from_secs(seconds))?;
            link::sweep(tx, workspace, HOUR)
        })
        .await;
    }

    /// Gives how many stalled issues a sweep finds when it is that much later.
    pub async fn sweep_after(&self, span: Duration) -> usize {
        let workspace = self.workspace;
        self.behind_its_back(move |tx| watch::sweep(tx, workspace, Timestamp::now() + span)).await
    }

    async fn entries_of_kind(&self, kind: InboxKind) -> Vec<InboxEntry> {
        let entries = self.owner.inbox(&InboxQuery::default()).await.unwrap().entries;
        entries.into_iter().filter(|entry| entry.kind == kind).collect()
    }

    async fn retry(&self, order: &Order, fresh: bool) -> Run {
        self.owner.retry_run(order.lease.run_id, RetryRun { fresh }).await.unwrap()
    }
}

async fn infrastructure_faults_retry_with_backoff_and_the_agents_own_do_not(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let key = world.assign("Fix", &agent).await;
    for (attempt, reason, seconds) in
        [(1, FailureReason::Timeout, 10), (2, FailureReason::ProviderError, 300)]
    {
        let order = daemon.begin().await;
        assert_eq!((order.lease.attempt, order.resume.is_some()), (attempt, attempt > 1));
        daemon.report(order.lease, [failed(reason), failed(reason)]).await;
        let run = world.runs(&key).await.remove(0);
        let setback = run.setbacks.last().unwrap();
        assert_eq!(
            (run.setbacks.len(), setback.reason, run.attempt),
            (attempt as usize, reason, attempt + 1)
        );
        assert_eq!(run.retry_at.unwrap().since(setback.at).as_secs(), seconds);
        if attempt == 2 {
            assert!(daemon.orders().await.is_empty());
            assert_eq!(world.wait_of(&key).await, Some(WaitReason::Retrying));
        }
        assert_eq!(world.standing(&key).await, (StatusCategory::InProgress, None));
        world.retry(&order, false).await;
    }
    let last = daemon.begin().await;
    assert!(last.notices[0].contains("attempt 3"), "{:?}", last.notices);
    daemon.report(last.lease, [failed(FailureReason::Stalled)]).await;
    let run = world.runs(&key).await.remove(0);
    assert_eq!((run.failure_reason, run.next_step.is_some()), (Some(FailureReason::Stalled), true));
    assert_eq!(world.standing(&key).await, (StatusCategory::Todo, Some(NoticeKind::Failed)));

    let key = world.assign("Fix more", &agent).await;
    let order = daemon.begin().await;
    daemon.report(order.lease, [failed(FailureReason::AgentError)]).await;
    let run = world.runs(&key).await.remove(0);
    assert_eq!((run.status, run.attempt), (RunStatus::Failed, 1));
}

async fn a_chats_turn_and_a_mention_are_retried_too(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let chat = CreateChat { agent_id: agent.id, project_id: None, title: None };
    let chat = world.owner.create_chat(&chat).await.unwrap().id;
    let message = SendChatMessage { content: "What is wrong?".into(), attachment_ids: None };
    world.owner.send_to_chat(chat, &message).await.unwrap();
    let key = world.issue("Look").await.identifier;
    world.comment(&key, &format!("[@Builder](mention://agent/{}) What is wrong?", agent.id)).await;

    for first in [daemon.begin().await, daemon.begin().await] {
        daemon.report(first.lease, [failed(FailureReason::ProviderError)]).await;
        world.retry(&first, false).await;
        let second = daemon.begin().await;
        assert_eq!((second.lease.run_id, second.lease.attempt), (first.lease.run_id, 2));
        assert!(second.prompt.contains("What is wrong?"));
        daemon.complete(&second, "Nothing.").await;
    }
    let said = world.owner.chat_messages(chat, &ChatMessageQuery::default()).await.unwrap().items;
    assert_eq!(Vec::from_iter(said.iter().map(|message| &*message.content)), ["What is wrong?", "Nothing."]);
}

async fn a_quota_holds_the_account_until_its_reset_and_one_run_tries_first(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let (second, payer) = (world.agent("Second", &daemon, 6).await, world.agent("Payer", &daemon, 6).await);
    let custom_env = [("ANTHROPIC_API_KEY".into(), "a key of its own".into())].into();
    world.owner.set_agent_env(payer.id, &SetAgentEnv { custom_env }).await.unwrap();
    let (resets_at, workspace) = (Timestamp::now() + 5 * HOUR, world.workspace);
    let age = async |span| world.behind_its_back(move |tx| fixtures::age_holds(tx, workspace, span)).await;

    let first = world.assign("One", &agent).await;
    let lease = daemon.begin().await.lease;
    let failure = failure(FailureReason::QuotaExceeded);
    daemon.report(lease, [finished(Outcome::OutOfQuota { failure, resets_at })]).await;
    let keys = [first, world.assign("Two", &second).await, world.assign("Three", &agent).await];
    age(4 * HOUR).await;
    assert!(daemon.orders().await.is_empty());
    for key in &keys {
        assert_eq!(world.wait_of(key).await, Some(WaitReason::Quota));
    }
    let hold = world.owner.runtimes().await.unwrap().remove(0).holds.remove(0);
    assert_eq!((resets_at - 4 * HOUR).since(hold.until).as_secs(), 0);
    world.assign("Paid for apart", &payer).await;
    assert_eq!(daemon.order().await.agent_id, payer.id);

    age(HOUR).await;
    let [trial] = &daemon.orders().await[..] else { panic!("one run goes first") };
    assert_eq!((trial.lease.run_id, trial.resume.is_some()), (lease.run_id, true));
    daemon.report(trial.lease, [usage(10, None)]).await;
    assert_eq!(daemon.orders().await.len(), 2);
    assert_eq!(world.owner.runtimes().await.unwrap()[0].holds, []);
    let run = world.runs(&keys[0]).await.remove(0);
    assert_eq!((run.attempt, run.max_attempts), (2, 4), "waiting for a quota uses up no attempt");
}

async fn a_rejected_login_holds_the_queue_and_tells_its_owner(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let keys = [world.assign("One", &agent).await, world.assign("Two", &agent).await];
    for order in [daemon.begin().await, daemon.begin().await] {
        daemon.report(order.lease, [failed(FailureReason::LoginRejected)]).await;
    }
    assert!(daemon.orders().await.is_empty());
    let wait = world.runs(&keys[1]).await.remove(0).wait.unwrap();
    assert!(wait.reason == WaitReason::LoginRejected && wait.text.contains("claude auth login"), "{wait:?}");
    let [alert] = &world.entries_of_kind(InboxKind::Runtime).await[..] else { panic!("one alert") };
    assert!(alert.need.is_some() && alert.excerpt.as_ref().unwrap().contains("claude auth login"));
    assert!(alert.title.contains("laptop"));

    daemon.offer(|offer| offer.runtimes[0].login_saved_at = Some(Timestamp::now())).await;
    let trial = daemon.begin().await;
    daemon.report(trial.lease, [failed(FailureReason::LoginRejected)]).await;
    assert!(daemon.orders().await.is_empty());

    world.owner.resume_runtime(daemon.runtime).await.unwrap();
    for _ in &keys {
        let order = daemon.begin().await;
        daemon.complete(&order, "Done").await;
    }
    assert_eq!(world.entries_of_kind(InboxKind::Runtime).await[0].need, None);
    assert_eq!(world.standing(&keys[0]).await.0, StatusCategory::InReview);
}

async fn a_machine_that_was_given_up_still_hands_in_its_result(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let (plain, amended) = (world.assign("One", &agent).await, world.assign("Two", &agent).await);
    let leases = vec![daemon.begin().await.lease, daemon.begin().await.lease];
    world.lose(&daemon, 400).await;
    let run = world.runs(&plain).await.remove(0);
    assert_eq!((run.status, run.setbacks[0].reason), (RunStatus::Queued, FailureReason::RuntimeOffline));
    world.comment(&amended, "And this").await;

    let mut daemon = daemon.reconnect(&world.owner, leases.clone()).await;
    for lease in leases {
        let done = finished(Outcome::Completed { summary: "Done".into() });
        daemon.report(lease, [step(1, "unseen"), usage(10, None), done]).await;
        assert_eq!(world.owner.run(lease.run_id).await.unwrap().usage[0].tokens.input_tokens, 10);
        assert_eq!(
            world.owner.messages(lease.run_id, &MessageQuery::default()).await.unwrap().items.len(),
            1
        );
    }
    assert_eq!(world.standing(&plain).await.0, StatusCategory::InReview);
    let [again] = &daemon.orders().await[..] else { panic!("the comment is still owed") };
    assert!(again.resume.as_ref().unwrap().prompt.contains("And this"));
}

async fn a_run_that_was_given_up_is_not_sent_again_until_it_has_stopped(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let key = world.assign("Fix", &agent).await;
    let first = daemon.begin().await;
    world.lose(&daemon, 400).await;
    assert_eq!(refusal(world.client(&first.token).issue(&key).await), 401);

    let mut daemon = daemon.reconnect(&world.owner, vec![first.lease]).await;
    assert_eq!(daemon.cancellation().await, first.lease);
    assert!(daemon.orders().await.is_empty());
    daemon.report(first.lease, [finished(Outcome::Cancelled)]).await;
    assert_eq!(daemon.order().await.lease.attempt, 2);
    assert!(world.runs(&key).await[0].work.is_some());
}

async fn a_manual_retry_keeps_the_conversation_unless_it_is_fresh(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    let key = world.issue("Look").await.identifier;
    world.comment(&key, &format!("[@Builder](mention://agent/{}) what is wrong?", agent.id)).await;
    let first = daemon.begin().await;
    assert_eq!(refusal(world.owner.retry_run(first.lease.run_id, RetryRun { fresh: true }).await), 409);
    // Neither an empty id nor a crash takes the conversation away.
    daemon
        .report(first.lease, [Progress::Session { id: String::new() }, failed(FailureReason::AgentError)])
        .await;
    let stranger = world.client(&world.person("stranger", Some(Role::Member)).await);
    assert_eq!(refusal(stranger.retry_run(first.lease.run_id, RetryRun::default()).await), 403);

    let run = world.retry(&first, false).await;
    assert_eq!((run.agent_id, run.purpose), (agent.id, Purpose::Consult));
    let second = daemon.begin().await;
    assert_eq!((second.lease.run_id, &*second.resume.as_ref().unwrap().session_id), (run.id, "session"));
    daemon.report(second.lease, [failed(FailureReason::AgentError)]).await;

    world.retry(&first, true).await;
    let third = daemon.order().await;
    assert!(third.resume.is_none() && third.prompt.contains("what is wrong?"));
    daemon.report(third.lease, [failed(FailureReason::SetupFailed)]).await;
    world.retry(&third, false).await;
    assert!(daemon.order().await.resume.is_none(), "a retired conversation stays so");
}

async fn a_lost_wake_up_and_a_wait_of_months_lose_no_work(world: World) {
    let mut daemon = Daemon::join(&world.owner, 1).await;
    let agent = world.agent("Builder", &daemon, 6).await;
    world.assign("Long", &agent).await;
    let long = daemon.begin().await;
    let key = world.assign("Next", &agent).await;
    let told_after = async |span| {
        world.sweep_after(span).await;
        world.entries_of_kind(InboxKind::Waiting).await.pop()
    };
    assert!(told_after(HOUR).await.is_none());
    let entry = told_after(3 * HOUR).await.unwrap();
    assert!(entry.excerpt.unwrap().contains("laptop is busy"));
    assert_eq!(told_after(2_000 * HOUR).await.unwrap().updated_at, entry.updated_at, "told once");

    let failure = failure(FailureReason::QuotaExceeded);
    let resets_at = Timestamp::now() + HOUR;
    daemon.report(long.lease, [finished(Outcome::OutOfQuota { failure, resets_at })]).await;
    world.owner.cancel_run(long.lease.run_id).await.unwrap();
    assert!(told_after(HOUR / 4).await.unwrap().excerpt.unwrap().contains("has reached its limit"));

    // With SQLite no server hears of this, as of any time that passes. The heartbeat finds the run.
    let workspace = world.workspace;
    world.behind_its_back(move |tx| fixtures::age_holds(tx, workspace, HOUR)).await;
    daemon.heartbeat().await;
    assert_eq!(daemon.order().await.lease.run_id, world.runs(&key).await[0].id);
}

async fn every_ending_frees_the_issue_and_the_slot(world: World) {
    let mut daemon = Daemon::join(&world.owner, 1).await;
    let agent = world.agent("Builder", &daemon, 1).await;
    let key = world.assign("Fix", &agent).await;
    let done = Outcome::Completed { summary: "Done".into() };
    for ending in [
        Some(done),
        Some(Outcome::Failed(failure(FailureReason::AgentError))),
        Some(Outcome::Cancelled),
        None,
    ] {
        let order = daemon.begin().await;
        assert_eq!(world.owner.agent(agent.id).await.unwrap().status, AgentStatus::Working);
        match ending {
            Some(outcome) => daemon.report(order.lease, [finished(outcome)]).await,
            None => drop(world.owner.cancel_run(order.lease.run_id).await.unwrap()),
        }
        let idle = world.owner.agent(agent.id).await.unwrap();
        assert_eq!((idle.status, idle.wait), (AgentStatus::Idle, None));
        assert_eq!(refusal(world.client(&order.token).issue(&key).await), 401);
        assert_eq!(world.sweep_after(Duration::ZERO).await, 0);
        assert_ne!(world.owner.rerun(&key).await.unwrap().id, order.lease.run_id);
    }
}

async fn the_sweep_finds_an_issue_that_only_looks_active(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    world.issue("Nobody's").await;
    let key = world.assign("Fix", &agent).await;
    let order = daemon.begin().await;
    world.assign("Queued", &agent).await;
    world.owner.cancel_run(order.lease.run_id).await.unwrap();
    assert_eq!(world.sweep_after(Duration::ZERO).await, 0);

    let issue = world.owner.issue(&key).await.unwrap().id;
    let found = world
        .behind_its_back(move |tx| {
            fixtures::drop_notice(tx, issue)?;
            fixtures::read(tx, |db| watch::workspaces_to_sweep(db, Timestamp::now()))
        })
        .await;
    assert_eq!(found, [world.workspace]);
    assert_eq!([world.sweep_after(Duration::ZERO).await, world.sweep_after(Duration::ZERO).await], [1, 0]);
    assert_eq!(world.standing(&key).await, (StatusCategory::Todo, Some(NoticeKind::Blocked)));
    assert!(world.entries_of_kind(InboxKind::Blocked).await[0].excerpt.as_ref().unwrap().contains("rerun"));
}
