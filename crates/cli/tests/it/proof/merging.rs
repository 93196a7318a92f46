use std::fs::read_to_string;

use muster_api::{BranchState, CheckState, DiffQuery};
use muster_testkit::write;

use super::{PRICE_IS_2, at, shop, shop_with_critic};
use crate::flow::branch;

#[tokio::test]
async fn a_merge_moves_the_base_but_never_over_uncommitted_work() {
    let shop = shop("").await;
    let (price, notes) = (shop.repo.path().join("price"), shop.repo.path().join("README.md"));
    let key = shop.assign("do: echo 2 > price; echo 20 > tax").await;
    shop.team.completed(&key, 1).await;
    shop.repo.commit("Ignore", &[(".gitignore", "tax\n")]);
    let main = shop.repo.git(&["rev-parse", "main"]);

    for unsaved in ["price", "tax"] {
        write(&shop.repo.path().join(unsaved), "mine\n");
        let before = shop.repo.snapshot().into_iter().filter(|(path, _)| !path.ends_with("index"));
        assert!(shop.refusal(&["issue", "merge", &key]).await.contains(unsaved));
        before.for_each(|(path, content)| assert_eq!(std::fs::read(path).unwrap(), content));
        assert_eq!(shop.repo.git(&["rev-parse", "main"]), main);
        shop.repo.git(&["checkout", "price"]);
    }
    shop.repo.git(&["clean", "-fX"]);
    write(&notes, "mine\n");
    shop.computer.run(&["issue", "merge", &key]).await;
    assert_eq!([&price, &notes].map(|file| read_to_string(file).unwrap()), ["2\n", "mine\n"]);
    assert_eq!(shop.repo.git(&["rev-parse", "main^1"]), main);
    assert_eq!(
        (shop.team.issue(&key).await.status, shop.branch(&key).await.state),
        ("done".into(), BranchState::Merged)
    );

    // A follow-up gets a new branch, and a base that is not checked out moves by itself.
    shop.repo.git(&["switch", "--create", "other"]);
    shop.computer.run(&["issue", "update", &key, "--status", "todo", "--note", "do: echo 3 > price"]).await;
    assert_eq!(shop.team.completed(&key, 2).await.branch_name, Some(format!("{}-2", branch(&key))));
    shop.computer.run(&["issue", "merge", &key]).await;
    assert_eq!([shop.repo.read_at("main", "price"), read_to_string(price).unwrap()], ["3\n", "2\n"]);
}

#[tokio::test]
async fn updating_from_the_base_starts_the_agent_only_for_conflicts() {
    let shop = shop("echo 2 > price").await;
    shop.add_check("tests", PRICE_IS_2).await;
    let key = shop.assign("Set the price").await;
    shop.team.completed(&key, 1).await;
    shop.computer.run(&["issue", "approve", &key]).await;

    shop.repo.commit("Add tax", &[("tax", "20\n")]);
    shop.computer.run(&["issue", "update-branch", &key]).await;
    assert_eq!(shop.settled(&key, 2).await, at("in_review", CheckState::Passed));
    assert!(shop.prompts(&shop.team.completed(&key, 2).await).await.is_empty());
    assert_eq!(shop.repo.read_at(&branch(&key), "tax"), "20\n");
    assert!(shop.proof(&key).await.reviews[0].stale);
    let since = DiffQuery { since_review: Some(true), ..Default::default() };
    assert_eq!(shop.team.client.diff(&key, &since).await.unwrap().files, []);

    shop.repo.commit("Raise the price", &[("price", "5\n")]);
    assert!(shop.refusal(&["issue", "merge", &key]).await.contains("conflicts with main in price"));
    shop.computer.run(&["issue", "update-branch", &key]).await;
    assert_eq!(shop.settled(&key, 3).await, at("in_review", CheckState::Passed));
    assert!(
        shop.prompts(&shop.team.completed(&key, 3).await).await[0]
            .contains("conflicts to resolve, in: price")
    );
    shop.computer.run(&["issue", "merge", &key]).await;
    assert_eq!(shop.repo.read_at("main", "price"), "2\n");
}

#[tokio::test]
async fn a_conflict_that_the_agent_leaves_does_not_reach_review() {
    let shop = shop("").await;
    let key = shop.assign("do: grep -q '<<<' price || echo 2 > price; git commit -qam Price || true").await;
    shop.team.completed(&key, 1).await;
    shop.repo.commit("Raise the price", &[("price", "5\n")]);
    shop.computer.run(&["issue", "update-branch", &key]).await;
    assert_eq!(shop.settled(&key, 2).await, at("blocked", CheckState::None));
    let prompts = shop.prompts(&shop.team.completed(&key, 2).await).await;
    assert!(prompts.len() == 3 && prompts[2].ends_with("markers are left in: price"), "{prompts:?}");

    shop.team.comment(&key, "do: echo 20 > tax").await;
    assert_eq!(shop.settled(&key, 3).await, at("blocked", CheckState::None));
    shop.team.comment(&key, "do: echo 2 > price").await;
    assert_eq!(shop.settled(&key, 4).await, at("in_review", CheckState::None));
}

#[tokio::test]
async fn several_branches_are_checked_reviewed_and_merged_together() {
    let shop = shop_with_critic(r#"muster issue approve $key --body "I see $(cat api ui | xargs).""#).await;
    let helper = shop.team.agent("Helper", "builder").await;
    shop.add_check("agree", "test ! -e api || test ! -e ui || cmp api ui").await;
    let key = shop.assign("do: echo v1 > api").await;
    shop.team.completed(&key, 1).await;

    shop.consult(&key, &helper, "echo v2 > ui").await;
    assert_eq!(shop.settled(&key, 2).await, at("blocked", CheckState::Failed));
    assert_eq!(shop.branch(&key).await.checks, CheckState::Passed);
    shop.consult(&key, &helper, "echo v2 > api").await;
    assert_eq!(shop.settled(&key, 3).await, at("blocked", CheckState::Failed));
    assert_eq!(shop.proof(&key).await.combined.unwrap().conflicts, ["api"]);

    shop.computer.run(&["project", "review", "Shop", "--add-reviewer", "Critic"]).await;
    shop.consult(&key, &helper, "rm api; echo v1 > ui").await;
    assert_eq!(shop.settled(&key, 5).await, at("in_review", CheckState::Passed));
    let review = shop.proof(&key).await.reviews.remove(0);
    assert_eq!((&review.body[..], review.commits.len()), ("I see v1 v1.", 2));
    let stat = shop.computer.run(&["issue", "diff", &key, "--combined", "--stat"]).await;
    assert!(stat.contains("api") && stat.contains("ui"), "{stat}");
    assert!(shop.computer.try_run(&["issue", "diff", &key]).await.stderr.contains("--combined adds"));

    shop.computer.run(&["issue", "merge", &key]).await;
    assert_eq!(shop.repo.files_at("main"), ["README.md", "api", "price", "ui"]);
}

#[tokio::test]
async fn branches_that_were_made_side_by_side_are_checked_together_before_their_squad_finishes() {
    let shop = shop(
        r#"case $MUSTER_AGENT_NAME in
        Builder) if git branch -r | grep -q agent/api; then muster squad finish
            else muster squad delegate --to Api Build --to Ui Build --reason 'Two parts'; fi;;
        *) echo v1 > $MUSTER_AGENT_NAME;;
        esac"#,
    )
    .await;
    shop.add_check("parts", "ls Api Ui || true").await;
    shop.computer.run(&["squad", "create", "--name", "Orders", "--leader", "Builder"]).await;
    for name in ["Api", "Ui"] {
        let id = shop.team.agent(name, "builder").await.id.to_string();
        shop.computer.run(&["squad", "member", "add", "Orders", "--member-id", &id]).await;
    }
    let create = ["issue", "create", "--title", "Export", "--project", "Shop", "--assignee", "Orders"];
    let key = shop.computer.json::<muster_api::Issue>(&create).await.identifier;

    // The leader, both delegates, the check of their merge, and the leader again.
    assert_eq!(shop.settled(&key, 5).await, at("in_review", CheckState::Passed));
    assert!(shop.prompts(&shop.team.completed(&key, 4).await).await.is_empty());
    assert_eq!(shop.proof(&key).await.combined.unwrap().results.remove(0).result.unwrap().output, "Api\nUi");
}
