use muster_api::{CheckState, DiffQuery, Issue, Purpose, Reviewed, Verdict};
use muster_testkit::Remote;

use super::{PRICE_IS_2, at, shop, shop_with_critic};
use crate::flow::{FILES, branch};

#[tokio::test]
async fn a_person_requests_changes_and_then_approves_the_commit_that_they_saw() {
    let shop = shop("").await;
    let remote = Remote::with_files(FILES);
    let project = shop.team.project(&remote.url()).await;
    let key = shop.team.assign("do: echo 2 > price", &shop.builder, Some(&project)).await;
    shop.team.completed(&key, 1).await;
    let first = shop.branch(&key).await.commit;

    let lines = ["--line", "price:1:Is this with tax?", "--line", "README.md:1:do: echo 20 > tax"];
    shop.computer.run(&[&["issue", "request-changes", &key], &lines[..]].concat()).await;
    assert_eq!(shop.settled(&key, 2).await, at("in_review", CheckState::None));
    let prompt = shop.prompts(&shop.team.completed(&key, 2).await).await.remove(0);
    assert!(prompt.contains("`price:1`\n> Is this with tax?"), "{prompt}");
    let since = DiffQuery { since_review: Some(true), ..Default::default() };
    let diff = shop.team.client.diff(&key, &since).await.unwrap();
    assert_eq!(Vec::from_iter(diff.files.iter().map(|file| &file.path)), ["tax"]);

    assert!(shop.refusal(&["issue", "approve", &key, "--commit", &first]).await.contains("moved"));
    assert_eq!(remote.bare.branches(), ["main"]);
    let approval: Reviewed =
        shop.computer.json(&["issue", "approve", &key, "--commit", &diff.commits[0]]).await;
    assert_eq!(remote.bare.git(&["rev-parse", &branch(&key)]), approval.review.commits[0].commit);
    let issue = shop.team.issue(&key).await;
    assert_eq!((&issue.status[..], issue.proof.unwrap().verdict), ("in_review", Some(Verdict::Approved)));
    assert!(shop.refusal(&["issue", "merge", &key]).await.contains("at its host"));

    let nothing_to_merge = shop.assign("Only look").await;
    shop.team.completed(&nothing_to_merge, 1).await;
    shop.computer.run(&["issue", "approve", &nothing_to_merge]).await;
    assert_eq!(shop.team.issue(&nothing_to_merge).await.status, "done");
    let undone = shop.assign("do: echo 2 > price; git commit -qam Raise; git revert --no-edit HEAD").await;
    assert_eq!(shop.settled(&undone, 1).await.0, "in_review");
    assert!(shop.computer.json::<Reviewed>(&["issue", "approve", &undone]).await.closed);
    let me = shop.team.client.me().await.unwrap().id.to_string();
    let own: Issue = shop.computer.json(&["issue", "create", "--title", "Mine", "--assignee-id", &me]).await;
    assert!(shop.refusal(&["issue", "approve", &own.identifier]).await.contains("their own work"));
}

#[tokio::test]
async fn a_reviewing_agent_sees_the_checked_commit_and_its_rejection_returns_to_the_author() {
    let shop = shop_with_critic(
        r#"echo 9 > price && exit 1
        if [ -e tax ]; then muster issue approve $key --body "$(git rev-parse HEAD)"
        else muster issue request-changes $key --body 'do: echo 20 > tax'; fi"#,
    )
    .await;
    shop.add_check("tests", PRICE_IS_2).await;
    shop.computer
        .run(&["project", "review", "Shop", "--add-reviewer", "Critic", "--add-reviewer", "Builder"])
        .await;
    let key = shop.assign("do: echo 3 > price").await;
    assert_eq!(shop.settled(&key, 1).await, at("blocked", CheckState::Failed));

    shop.team.comment(&key, "do: echo 2 > price").await;
    assert_eq!(shop.settled(&key, 5).await, at("in_review", CheckState::Passed));
    let purposes: Vec<_> = shop.team.runs(&key).await.iter().map(|run| run.purpose).collect();
    assert_eq!(purposes, [Purpose::Own, Purpose::Own, Purpose::Review, Purpose::Own, Purpose::Review]);
    let proof = shop.proof(&key).await;
    let verdicts: Vec<_> = proof.reviews.iter().map(|review| (review.verdict, review.stale)).collect();
    assert_eq!(verdicts, [(Verdict::ChangesRequested, true), (Verdict::Approved, false)]);
    assert_eq!(proof.reviews[1].body, proof.branches[0].commit);
    assert_eq!(shop.repo.read_at("main", "price"), "1\n");
}

#[tokio::test]
async fn a_rejection_returns_three_times_and_then_a_person_decides() {
    let shop = shop_with_critic("muster issue request-changes $key --body 'do: echo more >> price'").await;
    shop.computer.run(&["project", "review", "Shop", "--add-reviewer", "Critic"]).await;
    let key = shop.assign("do: echo 2 > price").await;
    assert_eq!(shop.settled(&key, 8).await, at("blocked", CheckState::None));
    assert_eq!(shop.repo.read_at(&branch(&key), "price"), "2\nmore\nmore\nmore\n");
    assert!(shop.team.issue(&key).await.notice.unwrap().text.contains("3 rounds"));
}

#[tokio::test]
async fn lifting_what_blocked_the_work_calls_its_reviewers_and_a_missing_verdict_is_told() {
    let shop = shop_with_critic("echo Looks fine").await;
    shop.computer.run(&["project", "review", "Shop", "--add-reviewer", "Critic"]).await;
    shop.computer.run(&["agent", "update", "Builder", "--allow-path", "orders"]).await;
    shop.add_check("tests", PRICE_IS_2).await;
    let key = shop.assign("do: echo 3 > price").await;
    assert_eq!(shop.settled(&key, 1).await, at("blocked", CheckState::Failed));
    let approval: Reviewed = shop.computer.json(&["issue", "approve", &key]).await;
    assert!(approval.warnings[0].starts_with("Checks failed"), "{approval:?}");

    shop.computer.run(&["project", "check", "remove", "Shop", "tests"]).await;
    assert_eq!(shop.settled(&key, 1).await, at("blocked", CheckState::Failed));
    shop.computer.run(&["agent", "update", "Builder", "--allow-path", ""]).await;
    assert_eq!(shop.settled(&key, 2).await, at("in_review", CheckState::None));
    let said = shop.team.comments(&key).await.pop().unwrap().content;
    assert_eq!(said, "Critic ended its review without a verdict.");
}
