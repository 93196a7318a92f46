//! What starts a run, and what passes between it and people.

use muster_api::{Chat, CommentType, Issue, NoticeKind, RunKind};

use super::{Shop, WAIT, branch, release, replies};

#[tokio::test]
async fn a_question_waits_for_its_answer() {
    let script = "if grep -q 'Make it 3'; then echo 3 > price; echo Set.; else muster ask 'Which price?'; fi";
    let shop = Shop::with_script(script).await;
    let key = shop.assign("Change the price").await;
    shop.team.completed(&key, 1).await;

    let issue = shop.team.issue(&key).await;
    assert_eq!(issue.status, "in_progress");
    assert_eq!(issue.notice.map(|notice| notice.kind), Some(NoticeKind::Question));
    let question = &shop.team.comments(&key).await[0];
    assert_eq!((question.kind, question.content.as_str()), (CommentType::Question, "Which price?"));
    assert_eq!(question.author_id, shop.builder.id.into());

    shop.team.comment(&key, "Make it 3").await;
    assert_eq!(shop.team.completed(&key, 2).await.kind, RunKind::Comment);
    let issue = shop.team.issue(&key).await;
    assert_eq!((issue.status.as_str(), issue.notice), ("in_review", None));
    assert_eq!(shop.repo.read_at(&branch(&key), "price"), "3\n");
}

#[tokio::test]
async fn a_run_declares_itself_blocked_under_either_command_name() {
    let shop = Shop::with_script("multica blocked 'The price list is missing.'").await;
    let key = shop.assign("Change the price").await;
    shop.team.completed(&key, 1).await;

    let issue = shop.team.issue(&key).await;
    assert_eq!(issue.status, "blocked");
    let notice = issue.notice.unwrap();
    assert_eq!((notice.kind, notice.text.as_str()), (NoticeKind::Blocked, "The price list is missing."));
}

#[tokio::test]
async fn comments_during_a_run_all_reach_one_next_run() {
    let shop = Shop::with_script(&format!("cat > heard; {WAIT}")).await;
    let key = shop.assign("Change the price").await;
    let first = shop.team.run_printing(&key, 1, "waiting").await;
    shop.team.comment(&key, "Mind the tax.").await;
    shop.team.comment(&key, "And the discount.").await;
    release(&first);

    shop.team.completed(&key, 2).await;
    let heard = shop.repo.read_at(&branch(&key), "heard");
    assert!(heard.contains("Mind the tax.") && heard.contains("And the discount."), "{heard}");
    assert_eq!(shop.team.runs(&key).await.len(), 2);
    assert_eq!(shop.team.issue(&key).await.status, "in_review");
}

#[tokio::test]
async fn nothing_starts_until_the_issue_leaves_the_backlog() {
    let shop = Shop::with_script("echo Looked.").await;
    let create = ["issue", "create", "--title", "Some day", "--status", "backlog", "--assignee", "Builder"];
    let key = shop.computer.json::<Issue>(&create).await.identifier;
    // A run that starts after it shows that the queue has been worked through.
    shop.team.completed(&shop.assign("Today").await, 1).await;
    assert!(shop.team.runs(&key).await.is_empty());

    shop.computer.run(&["issue", "status", &key, "todo"]).await;
    shop.team.completed(&key, 1).await;
    assert_eq!(replies(&shop.team, &key).await, ["Looked."]);
}

#[tokio::test]
async fn a_summary_that_the_agent_has_posted_is_not_posted_again() {
    let post = r#"muster issue comment add "$(cat key)" --content Finished. >/dev/null 2>&1; echo Finished."#;
    let shop = Shop::with_script(&format!("{{ {WAIT}; }} >&2; {post}")).await;
    let key = shop.assign("Change the price").await;
    let run = shop.team.run_printing(&key, 1, "waiting").await;
    muster_testkit::write(&super::work_dir(&run).join("key"), &key);
    release(&run);

    shop.team.completed(&key, 1).await;
    assert_eq!(replies(&shop.team, &key).await, ["Finished."]);
    assert_eq!(shop.team.runs(&key).await.len(), 1, "its own comment woke the agent");
}

#[tokio::test]
async fn nothing_on_stdin_opens_no_chat() {
    let shop = Shop::with_script("true").await;
    let refused = shop.computer.try_run(&["chat", "new", "Builder"]).await;
    assert!(refused.stderr.contains("the message is empty"), "{refused:#?}");
    assert!(shop.computer.json::<Vec<Chat>>(&["chat", "list"]).await.is_empty());
}
