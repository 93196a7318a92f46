use muster_api::{CheckState, NoticeKind, OverlapKind, Proof};

use super::{at, shop};
use crate::flow::branch;

#[tokio::test]
async fn a_change_outside_its_paths_fails_like_a_check() {
    let undo = r#"case $prompt in *Obey*"Undo those"*) git checkout origin/main -- price;; esac"#;
    let shop = shop(undo).await;
    shop.computer.run(&["agent", "update", "Builder", "--allow-path", "./orders/"]).await;

    let moved = shop.assign("do: mkdir -p orders; git mv -k price orders/").await;
    assert_eq!(shop.settled(&moved, 1).await, at("blocked", CheckState::Failed));
    assert!(shop.branch(&moved).await.results[0].result.as_ref().unwrap().output.ends_with("changes: price"));

    let key = shop.assign("Obey. do: mkdir -p orders; touch orders/list; echo 2 > price").await;
    assert_eq!(shop.settled(&key, 1).await, at("in_review", CheckState::None));

    // What a person adds to the branch is not the agent's change.
    shop.repo.git(&["switch", &branch(&key)]);
    shop.repo.commit("Explain", &[("README.md", "A shop with orders.\n")]);
    shop.repo.git(&["switch", "main"]);
    shop.team.comment(&key, "do: touch orders/more").await;
    assert_eq!(shop.settled(&key, 2).await, at("in_review", CheckState::None));
    shop.team.comment(&key, "do: echo Mine > README.md").await;
    assert_eq!(shop.settled(&key, 3).await, at("blocked", CheckState::Failed));

    shop.computer.run(&["agent", "update", "Builder", "--read-only"]).await;
    let looked = shop.assign("do: echo 2 > price || cat price").await;
    shop.team.completed(&looked, 1).await;
    assert_eq!(shop.team.comments(&looked).await[0].content, "1");
    assert_eq!(shop.team.issue(&looked).await.notice.unwrap().kind, NoticeKind::NoChanges);
    assert!(!shop.repo.branches().contains(&branch(&looked)));
}

#[tokio::test]
async fn both_issues_tell_of_shared_files_and_conflicts() {
    let shop = shop("").await;
    shop.repo.commit("List", &[("list", "1\n2\n3\n4\n5\n6\n7\n8\n9\n")]);
    let mut keys = Vec::new();
    for work in ["sed -i s/1/one/ list", "sed -i s/9/nine/ list", "sed -i s/1/uno/ list", "echo 2 > price"] {
        keys.push(shop.assign(&format!("do: {work}")).await);
        shop.team.completed(keys.last().unwrap(), 1).await;
    }
    let all_tried =
        |proof: &Proof| proof.branches[0].overlaps.iter().all(|overlap| overlap.conflicts.is_some());
    let mut kinds = Vec::new();
    for key in &keys {
        kinds.push(shop.proof_where(key, all_tried).await.summary.unwrap().overlap);
    }
    assert_eq!(
        kinds,
        [Some(OverlapKind::Conflict), Some(OverlapKind::SameFiles), Some(OverlapKind::Conflict), None]
    );
    let overlap = shop.branch(&keys[0]).await.overlaps.remove(0);
    assert_eq!((&overlap.issue_identifier, overlap.conflicts), (&keys[2], Some(vec!["list".to_owned()])));

    shop.computer.run(&["issue", "status", &keys[2], "cancelled"]).await;
    assert_eq!(shop.team.issue(&keys[0]).await.proof.unwrap().overlap, Some(OverlapKind::SameFiles));
    shop.computer.run(&["issue", "delete", &keys[1]]).await;
    assert_eq!(shop.team.issue(&keys[0]).await.proof.unwrap().overlap, None);
    shop.computer.run(&["issue", "restore", &keys[1]]).await;
    assert_eq!(shop.team.issue(&keys[0]).await.proof.unwrap().overlap, Some(OverlapKind::SameFiles));
}
