//! What the server makes of evidence, and who may ask for it.

use muster_api::daemon::{Order, Outcome, Progress, Reply, Request};
use muster_api::*;
use muster_testkit::eventually;

use crate::daemon::Daemon;
use crate::world::{World, for_agent, project_with, refusal, status_change};

on_both_databases!(
    an_issues_check_runs_only_for_agents_that_its_author_may_run,
    work_that_comes_without_results_does_not_reach_review,
    overlaps_patches_and_reviews_follow_a_branch,
    a_person_who_is_named_as_reviewer_is_told_once_the_checks_pass,
    bad_checks_and_paths_are_refused_by_name,
    a_push_is_asked_for_again_after_a_dropped_link_and_not_awaited_without_one,
);

fn check(command: &str) -> CheckSettings {
    CheckSettings { command: Some(command.into()), ..Default::default() }
}

/// Ends the run at `commit`, which changes `price`, with a pass for each of `passed`.
async fn hand_in(daemon: &mut Daemon, order: &Order, commit: &str, passed: &[OrderedCheck]) {
    let pass = |check: &OrderedCheck| Tested {
        check: Some(check.id),
        result: CheckResult {
            command: check.command.clone(),
            commit: commit.repeat(40),
            passed: true,
            exit_code: Some(0),
            output: String::new(),
            duration_ms: 1,
            finished_at: Timestamp::now(),
        },
    };
    let change = ChangeKind::Modified;
    let price = ChangedFile {
        path: "price".into(),
        previous_path: None,
        change,
        additions: Some(1),
        deletions: None,
    };
    let work = Work {
        commit: Some(commit.repeat(40)),
        base_commit: Some("0".repeat(40)),
        evidence: Some(Evidence { results: passed.iter().map(pass).collect(), ..Evidence::of(vec![price]) }),
        ..Default::default()
    };
    let outcome = Outcome::Completed { summary: "All tests pass.".into() };
    let finished = Progress::Finished { outcome, work: Some(Box::new(work)), sandbox: None };
    daemon.report(order.lease, [finished.clone(), finished]).await;
}

async fn shop(world: &World) -> (Daemon, Agent, Option<ProjectId>) {
    let project = world.owner.create_project(&project_with("git://h/shop")).await.unwrap();
    let (daemon, agent) = world.staffed().await;
    (daemon, agent, Some(project.id))
}

async fn an_issues_check_runs_only_for_agents_that_its_author_may_run(world: World) {
    let member = world.client(&world.person("member", Some(Role::Member)).await);
    let (mut daemon, agent, project_id) = shop(&world).await;
    member.add_project_check(project_id.unwrap(), &check("make test")).await.unwrap();
    let planted =
        CreateIssue { title: "Fix".into(), project_id, checks: vec![check("env")], ..Default::default() };
    let key = member.create_issue(&planted).await.unwrap().identifier;
    let assignment = UpdateIssue {
        assignee_type: Some(Some(ActorType::Agent)),
        assignee_id: Some(Some(agent.id.into())),
        ..Default::default()
    };
    world.owner.update_issue(&key, &assignment).await.unwrap();

    let order = daemon.begin().await;
    assert_eq!(Vec::from_iter(order.demands.checks.iter().map(|check| &check.command)), ["make test"]);
    assert!(!order.demands.trusts_checks);
    assert_eq!(refusal(member.add_issue_check(&key, &check("id")).await), 403);
    hand_in(&mut daemon, &order, "a", &order.demands.checks).await;
    assert_eq!(world.standing(&key).await, (StatusCategory::Blocked, Some(NoticeKind::Blocked)));

    let id = world.owner.issue_checks(&key).await.unwrap()[1].id;
    world.owner.update_check(id, &check("env")).await.unwrap();
    assert_eq!(refusal(member.update_check(id, &check("id")).await), 403);
    world.owner.check_branch(&key, &BranchQuery::default()).await.unwrap();
    let order = daemon.begin().await;
    assert!(order.demands.is_upkeep && order.demands.checks.len() == 2);
    hand_in(&mut daemon, &order, "a", &order.demands.checks).await;
    assert_eq!(world.standing(&key).await, (StatusCategory::InReview, None));
}

async fn work_that_comes_without_results_does_not_reach_review(world: World) {
    let (mut daemon, agent, project_id) = shop(&world).await;
    let issue = CreateIssue { project_id, checks: vec![check("make test")], ..for_agent("Fix", &agent) };
    let key = world.owner.create_issue(&issue).await.unwrap().identifier;
    for _ in ["the run", "the one try to catch up"] {
        let order = daemon.begin().await;
        hand_in(&mut daemon, &order, "a", &[]).await;
    }
    assert!(daemon.orders().await.is_empty());
    assert_eq!(world.standing(&key).await, (StatusCategory::Blocked, Some(NoticeKind::Blocked)));

    // Not by a run on another issue, nor under another name; a person may.
    let qa = r#"{"name": "QA", "category": "in_review"}"#;
    assert_eq!(world.send(reqwest::Method::POST, "/api/issue-statuses", qa).await.0, 201);
    let elsewhere = world.assign("Elsewhere", &agent).await;
    let approval = CreateReview {
        verdict: Verdict::Approved,
        body: String::new(),
        commits: Vec::new(),
        comments: Vec::new(),
    };
    assert!(!world.owner.review(&elsewhere, &approval).await.unwrap().closed);
    let run = world.client(&daemon.begin().await.token);
    assert_eq!(refusal(run.update_issue(&key, &status_change("qa")).await), 409);
    let with_check = CreateIssue { title: "Mine".into(), checks: vec![check("true")], ..Default::default() };
    assert_eq!(refusal(run.create_issue(&with_check).await), 403);
    assert_eq!(world.set_status(&key, "qa").await.proof.unwrap().checks, CheckState::Pending);
}

async fn overlaps_patches_and_reviews_follow_a_branch(world: World) {
    let (mut daemon, agent, project_id) = shop(&world).await;
    let mut keys = Vec::new();
    for commit in ["a", "b"] {
        let issue = CreateIssue { project_id, ..for_agent(commit, &agent) };
        keys.push(world.owner.create_issue(&issue).await.unwrap().identifier);
        let order = daemon.begin().await;
        hand_in(&mut daemon, &order, commit, &[]).await;
    }
    daemon
        .answer(|request| {
            assert!(matches!(request, Request::TryMerge { ours, theirs, .. } if ours != theirs));
            Ok(Reply::Conflicts(vec!["price".into()]))
        })
        .await;
    let summary = async |key: &str| world.owner.issue(key).await.unwrap().proof.unwrap();
    eventually("the conflict", async || {
        summary(&keys[0]).await.overlap.filter(|it| *it == OverlapKind::Conflict)
    })
    .await;
    world.set_status(&keys[1], "cancelled").await;
    assert_eq!(summary(&keys[0]).await.overlap, None);

    let key = &keys[0];
    let storing = UpdateReviewSettings { store_patches: Some(true), ..Default::default() };
    world.owner.update_review_settings(project_id.unwrap(), &storing).await.unwrap();
    let patch = b"diff --git a/price b/price\n@@ -1 +1 @@\n-1\n+2\n";
    daemon.answer(|_| Ok(Reply::Chunk { bytes: patch.to_vec(), total_bytes: patch.len() as u64 })).await;
    let is_stored = async || world.owner.proof(key).await.unwrap().branches[0].patch_stored;
    eventually("the patch", async || is_stored().await.then_some(())).await;
    assert_eq!(
        world.owner.diff(key, &DiffQuery::default()).await.unwrap().files[0].hunks[0].lines,
        ["-1", "+2"]
    );

    let review = CreateReview {
        verdict: Verdict::ChangesRequested,
        body: "In cents".into(),
        commits: vec!["a".repeat(40)],
        comments: Vec::new(),
    };
    world.owner.review(key, &review).await.unwrap();
    assert_eq!(summary(key).await.verdict, Some(Verdict::ChangesRequested));
    let order = daemon.begin().await;
    assert!(order.resume.as_ref().unwrap().prompt.contains("In cents"));
    hand_in(&mut daemon, &order, "c", &[]).await;
    assert_eq!((summary(key).await.verdict, is_stored().await), (None, false));
    assert_eq!(refusal(world.owner.review(key, &review).await), 409);
}

async fn a_person_who_is_named_as_reviewer_is_told_once_the_checks_pass(world: World) {
    let member = world.client(&world.person("member", Some(Role::Member)).await);
    let (mut daemon, agent, project_id) = shop(&world).await;
    let reviewer =
        Reviewer { reviewer_type: ActorType::Member, reviewer_id: member.me().await.unwrap().id.into() };
    let named = UpdateReviewSettings { reviewers: Some(vec![reviewer]), ..Default::default() };
    world.owner.update_review_settings(project_id.unwrap(), &named).await.unwrap();
    let issue = CreateIssue { project_id, checks: vec![check("make test")], ..for_agent("Fix", &agent) };
    world.owner.create_issue(&issue).await.unwrap();
    let order = daemon.begin().await;
    let needs = async || {
        Vec::from_iter(
            member.inbox(&InboxQuery::default()).await.unwrap().entries.into_iter().map(|it| it.need),
        )
    };
    assert_eq!(needs().await, []);
    hand_in(&mut daemon, &order, "a", &order.demands.checks).await;
    assert_eq!(needs().await, [Some(InboxKind::Review)]);
}

async fn bad_checks_and_paths_are_refused_by_name(world: World) {
    let (_daemon, agent, project) = shop(&world).await;
    let add = async |settings| world.owner.add_project_check(project.unwrap(), &settings).await;
    let pasted = add(check("\u{feff}make\r\nmake test\r\n")).await.unwrap();
    assert_eq!(pasted.command, "make\nmake test");
    assert_eq!(add(check("make")).await.unwrap().name, "make (2)");
    assert_eq!(refusal(add(CheckSettings { name: Some("MAKE".into()), ..check("true") }).await), 409);
    for (settings, field) in
        [(check(" "), "command"), (CheckSettings { timeout_seconds: Some(0), ..check("true") }, "timeout")]
    {
        assert!(add(settings).await.unwrap_err().to_string().contains(field));
    }
    for pattern in ["../up", "src/{a", "!docs", "/"] {
        let settings = AgentSettings { allowed_paths: Some(vec![pattern.into()]), ..Default::default() };
        assert!(
            world.owner.update_agent(agent.id, &settings).await.unwrap_err().to_string().contains(pattern)
        );
    }
}

async fn a_push_is_asked_for_again_after_a_dropped_link_and_not_awaited_without_one(world: World) {
    let (mut daemon, agent, project_id) = shop(&world).await;
    let issue = CreateIssue { project_id, ..for_agent("Fix", &agent) };
    let key = world.owner.create_issue(&issue).await.unwrap().identifier;
    let order = daemon.begin().await;
    hand_in(&mut daemon, &order, "a", &[]).await;
    let push = async || world.owner.push_branch(&key, &BranchQuery::default()).await;

    let relinking = async {
        daemon.request().await;
        let mut daemon = daemon.reconnect(&world.owner, Vec::new()).await;
        daemon.answer(|_| Ok(Reply::Pushed { commit: "a".repeat(40) })).await;
        daemon
    };
    let (pushed, mut daemon) = tokio::join!(push(), relinking);
    assert!(pushed.unwrap().published);

    let leaving = async move {
        daemon.request().await;
    };
    let error = tokio::join!(push(), leaving).0.unwrap_err().to_string();
    assert!(error.contains("link dropped"), "{error}");
}
