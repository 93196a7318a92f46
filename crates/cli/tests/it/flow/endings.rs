//! The ways in which a run ends.

use muster_api::{FailureReason, NoticeKind, RunStatus};

use super::{LEAVE_A_CHILD, Shop, WAIT, branch, child_is_alive, release, replies};

#[tokio::test]
async fn a_failure_says_why_keeps_the_work_and_can_be_run_again() {
    let script = "if [ -e draft ]; then mv draft price; echo Finished.; exit; fi
        echo 2 > draft; echo 'The price list is locked.' >&2; exit 3";
    let shop = Shop::with_script(script).await;
    let key = shop.assign("Change the price").await;

    let run = shop.team.ended(&key, 1).await;
    assert_eq!((run.status, run.failure_reason), (RunStatus::Failed, Some(FailureReason::AgentError)));
    let error = run.error.unwrap();
    assert!(error.contains("The price list is locked.") && error.contains('3'), "{error}");
    assert!(!run.next_step.unwrap().is_empty());
    let issue = shop.team.issue(&key).await;
    assert_eq!((issue.status.as_str(), issue.notice.unwrap().kind), ("todo", NoticeKind::Failed));
    assert_eq!(shop.repo.read_at(&branch(&key), "draft"), "2\n");

    shop.computer.run(&["issue", "rerun", &key]).await;
    shop.team.completed(&key, 2).await;
    assert_eq!(shop.team.issue(&key).await.status, "in_review");
    assert_eq!(shop.repo.read_at(&branch(&key), "price"), "2\n");
}

#[tokio::test]
async fn cancelling_ends_a_child_that_left_the_session_and_keeps_the_work() {
    let shop = Shop::with_script(&format!("{LEAVE_A_CHILD}; echo 2 > price; {WAIT}")).await;
    let key = shop.assign("Change the price").await;
    let run = shop.team.run_printing(&key, 1, "waiting").await;
    assert!(child_is_alive(&run));

    shop.computer.run(&["issue", "cancel-task", &run.id.short(), "--issue", &key]).await;
    let run = shop.team.run_where(&key, 1, |run| run.work.is_some()).await;
    assert_eq!(run.status, RunStatus::Cancelled);
    assert!(!child_is_alive(&run));
    assert_eq!(shop.repo.read_at(&branch(&key), "price"), "2\n");
    assert_eq!(shop.team.issue(&key).await.notice.unwrap().kind, NoticeKind::Stopped);
}

#[tokio::test]
async fn a_run_that_completes_leaves_no_process() {
    let shop = Shop::with_script(&format!("{LEAVE_A_CHILD}; echo Started a server.")).await;
    let run = shop.team.completed(&shop.assign("Serve the shop").await, 1).await;
    assert!(!child_is_alive(&run));
}

#[tokio::test]
async fn a_run_that_changes_nothing_is_marked_so() {
    let shop = Shop::with_script("echo The price is right.").await;
    let key = shop.assign("Check the price").await;
    shop.team.completed(&key, 1).await;

    let issue = shop.team.issue(&key).await;
    assert_eq!((issue.status.as_str(), issue.notice.unwrap().kind), ("in_review", NoticeKind::NoChanges));
    assert_eq!(replies(&shop.team, &key).await, ["The price is right."]);
}

#[tokio::test]
async fn a_status_that_a_person_set_meanwhile_stands() {
    let shop = Shop::with_script(&format!("echo 2 > price; {WAIT}")).await;
    let key = shop.assign("Change the price").await;
    let run = shop.team.run_printing(&key, 1, "waiting").await;
    assert_eq!(shop.team.issue(&key).await.status, "in_progress");
    shop.computer.run(&["issue", "status", &key, "blocked"]).await;
    release(&run);

    shop.team.completed(&key, 1).await;
    assert_eq!(shop.team.issue(&key).await.status, "blocked");
}
