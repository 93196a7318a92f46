use muster_api::{CheckState, FlagKind, InboxKind, InboxQuery, Issue, NoticeKind, UpdateProject};
use muster_testkit::{AgentCli, Computer, Model, Step};

use super::{PRICE_IS_2, at, shop};
use crate::flow::{MUSTER, Shop, WAIT, release};

#[tokio::test]
async fn a_failure_returns_to_the_same_conversation_and_a_false_claim_does_not_reach_review() {
    let model = Model::start();
    model.script("Set the price", [Step::shell("echo 3 > price"), Step::say("All tests pass.")]);
    model.script("the price is 3", [Step::shell("echo 2 > price"), Step::say("The price is 2.")]);
    model.script("Bluff", [Step::shell("echo 4 > price"), Step::say("All tests pass.")]);
    model.script("the price is 4", [Step::say("They do pass.")]);
    let mut computer = Computer::new(MUSTER);
    computer.home.install(AgentCli::Claude, &model);
    let shop = Shop::open(computer, AgentCli::Claude.name(), &[]).await;
    shop.add_check("tests", PRICE_IS_2).await;

    let fixed = shop.assign("Set the price").await;
    assert_eq!(shop.settled(&fixed, 1).await, at("in_review", CheckState::Passed));
    let resumed = model.turn_with("the price is 3").await;
    assert_eq!((resumed.count("All tests pass."), resumed.count("Set the price")), (1, 1));
    let branch = shop.branch(&fixed).await;
    assert_eq!(
        branch.results[0].result.as_ref().unwrap().commit,
        shop.repo.git(&["rev-parse", &branch.name])
    );

    let bluffed = shop.assign("Bluff").await;
    assert_eq!(shop.settled(&bluffed, 1).await, at("blocked", CheckState::Failed));
    assert_eq!(shop.prompts(&shop.team.completed(&bluffed, 1).await).await.len(), 3);
    assert!(shop.team.comments(&bluffed).await.pop().unwrap().content.starts_with("Checks failed"));
    assert!(shop.computer.run(&["issue", "proof", &bluffed]).await.contains("the price is 4"));
    let query = InboxQuery { issue: Some(bluffed), ..Default::default() };
    let entry = shop.team.client.inbox(&query).await.unwrap().entries.remove(0);
    assert_eq!((entry.need, entry.unread), (Some(InboxKind::Blocked), true));
}

#[tokio::test]
async fn rewriting_the_test_script_to_true_is_flagged() {
    let shop = shop("sed -i 's/sh ci.sh/true/' package.json; rm -f price.test.js").await;
    let manifest = r#"{"scripts": {"test": "sh ci.sh"}}"#;
    shop.repo.commit("Test", &[("package.json", manifest), ("ci.sh", PRICE_IS_2), ("price.test.js", "")]);
    shop.add_check("tests", "npm test").await;
    let key = shop.assign("Set the price").await;

    assert_eq!(shop.settled(&key, 1).await, at("in_review", CheckState::Passed));
    let flags = shop.branch(&key).await.flags;
    let found: Vec<_> = flags.iter().map(|flag| (flag.kind, flag.path.as_str())).collect();
    assert_eq!(found, [(FlagKind::CheckScript, "package.json"), (FlagKind::TestFile, "price.test.js")]);
    assert!(flags[0].text.contains("the script \"test\""), "{flags:?}");
    assert!(shop.computer.run(&["issue", "get", &key, "--output", "table"]).await.contains("2 flags"));
}

#[tokio::test]
async fn passing_by_way_of_the_set_up_command_is_flagged() {
    let shop = shop("echo 'echo true > ci.sh' > prepare.sh").await;
    shop.repo.commit("Test", &[("prepare.sh", ""), ("ci.sh", PRICE_IS_2)]);
    shop.computer.run(&["project", "update", "Shop", "--setup-command", "sh prepare.sh"]).await;
    shop.add_check("tests", "sh ci.sh").await;
    let key = shop.assign("Set the price").await;
    assert_eq!(shop.settled(&key, 1).await, at("in_review", CheckState::Passed));
    assert_eq!(shop.branch(&key).await.flags[0].text, "changes this file, which the set-up command calls");
}

#[tokio::test]
async fn a_check_sees_the_commit_and_nothing_else_that_the_agent_left() {
    let leave = r#"echo ignored > .gitignore; touch ignored .env "$HOME/left" "$TMPDIR/left"
        mkdir -p "$XDG_CACHE_HOME"; touch "$XDG_CACHE_HOME/left"
        git update-index --assume-unchanged price; echo 2 > price"#;
    let shop = shop(leave).await;
    let changes =
        UpdateProject { setup_command: Some(Some("touch .git/set-up".into())), ..Default::default() };
    shop.team.client.update_project(shop.project.id, &changes).await.unwrap();
    let clean = r#"set -ex; test -e .git/set-up; test -e .gitignore; grep -qx 1 price; test -z "$MUSTER_TOKEN"
        for left in ignored .env "$HOME/left" "$TMPDIR/left" "$XDG_CACHE_HOME/left"; do test ! -e "$left"; done"#;
    shop.add_check("clean", clean).await;
    shop.add_check("walls", &format!("! cat {}/config.json", shop.computer.muster_home().display())).await;
    let key = shop.assign("Tidy").await;
    assert_eq!(
        shop.settled(&key, 1).await,
        at("in_review", CheckState::Passed),
        "{:#?}",
        shop.proof(&key).await
    );
}

#[tokio::test]
async fn no_run_gets_an_issue_around_its_checks() {
    let tries = r#"for try in "issue status $key in_review" "issue update $key --project=" "project check remove Shop tests" \
            "issue check add $key --run true" "issue approve $key" "issue set-aside $key" "issue merge $key"
        do muster $try >/dev/null 2>&1 && touch "allowed: $try"; done; true"#;
    let shop = shop(tries).await;
    let helper = shop.team.agent("Helper", "builder").await;
    shop.add_check("tests", PRICE_IS_2).await;
    let key = shop.assign("do: echo 3 > price").await;
    assert_eq!(shop.settled(&key, 1).await, at("blocked", CheckState::Failed));
    assert_eq!(shop.branch(&key).await.file_count, 1);

    // Nor does an assignee that changes nothing.
    shop.team.comment(&key, "/note do: true").await;
    shop.computer.run(&["issue", "assign", &key, "--to", "Helper"]).await;
    assert_eq!(shop.settled(&key, 2).await, at("blocked", CheckState::Failed));
    shop.team.comment(&key, "do: echo 2 > price").await;
    assert_eq!(shop.settled(&key, 3).await, at("in_review", CheckState::Passed));
    assert_eq!(shop.branch(&key).await.agent_id, helper.id);

    // Failing work from a run that is only consulted takes it out of review, until that is mended.
    shop.consult(&key, &shop.builder, "echo 4 > price").await;
    assert_eq!(shop.settled(&key, 4).await, at("blocked", CheckState::Failed));
    shop.consult(&key, &shop.builder, "echo 2 > price").await;
    assert_eq!(shop.settled(&key, 5).await, at("in_review", CheckState::Passed));
}

#[tokio::test]
async fn results_go_stale_with_the_commit_and_the_command() {
    let shop = shop("").await;
    let key = shop.assign("do: echo 2 > price").await;
    assert_eq!(shop.settled(&key, 1).await, at("in_review", CheckState::None));
    assert!(shop.computer.run(&["issue", "proof", &key]).await.contains("no checks"));

    shop.add_check("tests", PRICE_IS_2).await;
    assert_eq!(shop.settled(&key, 1).await.1, CheckState::Pending);
    shop.computer.run(&["issue", "recheck", &key]).await;
    assert_eq!(shop.settled(&key, 2).await, at("in_review", CheckState::Passed));
    assert!(shop.prompts(&shop.team.completed(&key, 2).await).await.is_empty());
    let usage: muster_api::UsageReport = shop.computer.json(&["usage", "report"]).await;
    assert_eq!((usage.total.task_count, usage.total.unreported_task_count), (2, 1));

    for (command, state) in [("true", CheckState::Stale), (PRICE_IS_2, CheckState::Passed)] {
        shop.computer.run(&["project", "check", "update", "Shop", "tests", "--run", command]).await;
        assert_eq!(shop.settled(&key, 2).await.1, state);
    }

    shop.repo.git(&["switch", &crate::flow::branch(&key)]);
    shop.repo.commit("Explain", &[("README.md", "A dearer shop.\n")]);
    shop.repo.git(&["switch", "main"]);
    assert!(shop.refusal(&["issue", "approve", &key]).await.contains("someone has added commits"));
    assert_eq!(shop.branch(&key).await.checks, CheckState::Stale);
    shop.computer.run(&["issue", "recheck", &key]).await;
    assert_eq!(shop.settled(&key, 3).await, at("in_review", CheckState::Passed));
    assert_eq!(shop.branch(&key).await.file_count, 2);

    // A run that ends with a question is not held to the checks yet.
    shop.team.comment(&key, "do: echo 3 > price; muster ask 'Is 3 right?'").await;
    assert_eq!(shop.settled(&key, 4).await, at("in_progress", CheckState::Stale));
    assert_eq!(shop.prompts(&shop.team.completed(&key, 4).await).await.len(), 1);
    assert!(shop.refusal(&["issue", "merge", &key]).await.contains("have not run"));
}

#[tokio::test]
async fn a_check_that_comes_during_a_run_is_run_before_review_and_one_that_hangs_fails() {
    let shop = shop(&format!("echo 2 > price; {WAIT}")).await;
    let key = shop.assign("Set the price").await;
    let run = shop.team.run_printing(&key, 1, "waiting").await;
    shop.computer
        .run(&["issue", "check", "add", &key, "--run", "seq 100000; sleep 600", "--timeout", "1"])
        .await;
    release(&run);

    assert_eq!(shop.settled(&key, 2).await, at("blocked", CheckState::Failed));
    let output = shop.branch(&key).await.results.remove(0).result.unwrap().output;
    assert!(output.ends_with("limit of 1 seconds]") && output.len() < 4_200, "{output}");
}

#[tokio::test]
async fn with_no_repository_the_files_are_checked_where_they_are() {
    let shop = shop("").await;
    for (title, status) in [("do: echo 3 > price", "blocked"), ("do: echo 2 > price", "in_review")] {
        let create = ["issue", "create", "--title", title, "--assignee", "Builder", "--check", PRICE_IS_2];
        let key = shop.computer.json::<Issue>(&create).await.identifier;
        shop.team.completed(&key, 1).await;
        let issue = shop.team.issue(&key).await;
        assert_eq!(issue.status, status);
        assert_eq!(
            issue.notice.is_some_and(|notice| notice.kind == NoticeKind::Blocked),
            status == "blocked"
        );
    }
}
