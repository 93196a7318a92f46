//! Work in a project's other repositories is held to the same as that in its first.

use muster_api::{BranchState, CheckState};
use muster_testkit::{Remote, Repo};

use super::{PRICE_IS_2, at, shop, shop_with_critic};
use crate::flow::{FILES, Shop, branch};

/// Links it, and gives the command that takes a run there.
async fn link(shop: &Shop, url: &str) -> String {
    shop.computer.run(&["project", "resource", "add", "Shop", "--url", url]).await;
    format!("cd \"$(muster repo checkout {url})\"")
}

#[tokio::test]
async fn work_only_in_another_repository_is_checked_shown_reviewed_and_merged() {
    let shop = shop_with_critic(r#"muster issue approve $key --body "I see $(cat ../repos/*/price).""#).await;
    let api = Repo::with_files(FILES);
    let enter = link(&shop, api.location()).await;
    shop.add_check("tests", PRICE_IS_2).await;
    shop.computer.run(&["project", "review", "Shop", "--add-reviewer", "Critic"]).await;

    let key = shop.assign(&format!("do: {enter}; echo 3 > price")).await;
    assert_eq!(shop.settled(&key, 1).await, at("blocked", CheckState::Failed));
    let prompts = shop.prompts(&shop.team.completed(&key, 1).await).await;
    assert!(prompts.len() == 3 && prompts[2].contains("the price is 3"), "{prompts:?}");
    assert!(shop.refusal(&["issue", "merge", &key]).await.contains("Checks failed"));

    shop.team.comment(&key, &format!("do: {enter}; echo 2 > price")).await;
    assert_eq!(shop.settled(&key, 3).await, at("in_review", CheckState::Passed));
    assert_eq!(shop.proof(&key).await.reviews[0].body, "I see 2.");
    assert!(shop.computer.run(&["issue", "diff", &key]).await.contains("-1\n+2"));
    shop.computer.run(&["issue", "merge", &key]).await;
    assert_eq!([api.read_at("main", "price"), shop.repo.read_at("main", "price")], ["2\n", "1\n"]);
    assert_eq!(shop.team.issue(&key).await.status, "done");

    let note = format!("do: {enter}; echo 20 > tax");
    shop.computer.run(&["issue", "update", &key, "--status", "todo", "--note", &note]).await;
    shop.team.completed(&key, 4).await;
    assert_eq!(shop.branch(&key).await.name, format!("{}-2", branch(&key)));
}

#[tokio::test]
async fn each_repository_has_its_own_checks_diff_and_way_in() {
    let (shop, api) = (shop("").await, Remote::with_files(&[("version", "1\n")]));
    let (enter, url) = (link(&shop, &api.url()).await, api.url());
    let add = |command, url| ["project", "check", "add", "Shop", "--run", command, "--repo", url];
    assert!(shop.refusal(&add("true", "/nowhere")).await.contains(&url));
    shop.computer.run(&add(PRICE_IS_2, shop.repo.location())).await;

    let key = shop.assign(&format!("do: echo 2 > price; {enter}; echo 2 > version")).await;
    assert_eq!(shop.settled(&key, 1).await, at("in_review", CheckState::None), "one has no checks");
    shop.computer.run(&add("grep -qx 2 version", &url)).await;
    shop.computer.run(&["issue", "recheck", &key]).await;
    assert_eq!(shop.settled(&key, 2).await, at("in_review", CheckState::Passed));
    let proof = shop.proof(&key).await;
    assert!(proof.combined.is_none());
    assert_eq!(Vec::from_iter(proof.branches.iter().map(|it| it.results.len())), [1, 1]);

    assert!(shop.refusal(&["issue", "diff", &key]).await.contains("several repositories"));
    let diff = shop.computer.run(&["issue", "diff", &key, "--repo", &url]).await;
    assert!(diff.contains("version") && !diff.contains("price"), "{diff}");
    shop.computer.run(&["issue", "approve", &key]).await;
    assert_eq!(api.bare.read_at(&branch(&key), "version"), "2\n");
    shop.computer.run(&["issue", "merge", &key]).await;
    assert_eq!(shop.repo.read_at("main", "price"), "2\n");
    assert_eq!(shop.team.issue(&key).await.status, "in_review");

    // The branch that is still open goes on, until someone merges it by hand.
    shop.team.comment(&key, &format!("do: {enter}; echo 20 > tax")).await;
    shop.team.completed(&key, 3).await;
    shop.computer.run(&["issue", "push", &key, "--repo", &url]).await;
    assert_eq!(api.bare.files_at(&branch(&key)), ["tax", "version"]);
    api.bare.git(&["update-ref", "refs/heads/main", &branch(&key)]);
    shop.computer.run(&["issue", "recheck", &key]).await;
    shop.team.completed(&key, 4).await;
    assert!(shop.proof(&key).await.branches.iter().all(|it| it.state == BranchState::Merged));
}
