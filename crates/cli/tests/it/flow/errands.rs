//! Runs that have no issue, from the command line: chats, and autopilots that only run.

use muster_api::{Autopilot, Chat, Firing};
use muster_testkit::{AgentCli, Computer, Model, Step, eventually};

use super::{MUSTER, Shop};

async fn a_chat_reads_the_project_and_keeps_its_conversation(cli: AgentCli) {
    let model = Model::start();
    model.script(
        "What does it cost?",
        [Step::shell("echo 2 > price; echo \"costs $(cat price)\""), Step::say("One.")],
    );
    model.script("Is that much?", [Step::say("Not at all.")]);
    let mut computer = Computer::new(MUSTER);
    computer.home.install(cli, &model);
    let shop = Shop::open(computer, cli.name(), &[]).await;

    let first =
        shop.computer.run(&["chat", "new", "Builder", "What does it cost?", "--project", "Shop"]).await;
    assert_eq!(first, "One.\n");
    assert!(model.turns()[1].tool_results()[0].contains("costs 1"), "{:?}", model.turns()[1].tool_results());
    assert_eq!(shop.computer.run(&["chat", "send", "cost", "Is that much?"]).await, "Not at all.\n");
    let resumed = model.turns().pop().unwrap();
    assert!(resumed.contains("costs 1") && !resumed.contains("Earlier in this chat"));
    assert_eq!(shop.repo.git(&["branch", "--list", "agent/*"]).trim(), "");
}

#[tokio::test]
async fn claude_chats() {
    a_chat_reads_the_project_and_keeps_its_conversation(AgentCli::Claude).await;
}

#[tokio::test]
async fn codex_chats() {
    a_chat_reads_the_project_and_keeps_its_conversation(AgentCli::Codex).await;
}

#[tokio::test]
async fn a_chat_that_failed_says_so_and_is_resumed() {
    let shop =
        Shop::with_script("if [ -e tried ]; then echo \"Heard: $(tail -n 1)\"; else touch tried; exit 3; fi")
            .await;
    let failed = shop.computer.try_run(&["chat", "new", "Builder", "Hello"]).await;
    let chat = shop.computer.json::<Vec<Chat>>(&["chat", "list"]).await[0].id.short();
    assert_eq!((failed.code, failed.stdout.as_str()), (Some(1), ""));
    assert!(failed.stderr.contains(&format!("muster chat resume {chat}")), "{}", failed.stderr);
    assert_eq!(shop.computer.run(&["chat", "resume", &chat]).await, "Heard: Hello\n");
}

#[tokio::test]
async fn each_firing_starts_from_the_base_and_keeps_its_work() {
    let shop = Shop::with_script("cat price; echo \"$MUSTER_AUTOPILOT_RUN_ID\" > price").await;
    let create = [
        "autopilot",
        "create",
        "--title",
        "Reprice",
        "--agent",
        "Builder",
        "--mode",
        "run_only",
        "--project",
        "Shop",
    ];
    let id = shop.computer.json::<Autopilot>(&create).await.id;
    for _ in 0..2 {
        let firing = shop.computer.json::<Firing>(&["autopilot", "trigger", "Reprice"]).await.id;
        let read =
            async || shop.team.client.firing(id, firing).await.ok().filter(|it| it.completed_at.is_some());
        let ended = eventually("the firing to end", read).await;
        assert_eq!(ended.result.as_ref().map(|result| result.output.as_str()), Some("1"), "{ended:#?}");
        let branch = format!("agent/autopilot/{}", firing.short());
        assert_eq!(shop.repo.read_at(&branch, "price"), format!("{firing}\n"));
        assert!(shop.repo.git(&["log", "-1", "--format=%s", &branch]).contains("Reprice"));
    }
}

#[tokio::test]
async fn a_firing_that_changes_code_is_held_to_its_projects_checks() {
    let shop = Shop::with_script("if grep -q '^# Reprice'; then echo 3 > price; fi").await;
    shop.computer
        .run(&["project", "check", "add", "Shop", "--name", "tests", "--run", "grep -qx 2 price"])
        .await;
    let failure_of = async |title: &str| {
        let create =
            format!("autopilot create --title {title} --agent Builder --mode run_only --project Shop");
        let id = shop.computer.json::<Autopilot>(&Vec::from_iter(create.split(' '))).await.id;
        let firing = shop.computer.json::<Firing>(&["autopilot", "trigger", title]).await.id;
        let read =
            async || shop.team.client.firing(id, firing).await.ok().filter(|it| it.completed_at.is_some());
        eventually("the firing to end", read).await.failure_reason
    };
    assert_eq!(failure_of("Report").await, None);
    assert!(failure_of("Reprice").await.unwrap().contains("Checks failed: tests"));
}

#[tokio::test]
async fn a_firing_that_the_chain_limit_holds_says_so_and_is_continued() {
    let shop = Shop::with_script("muster issue create --title \"$MUSTER_TASK_ID\"").await;
    let run = async |line: &str| shop.computer.run(&Vec::from_iter(line.split(' '))).await;
    run("workspace update --chain-limit 1").await;
    run("autopilot create --title Echo --agent Builder --mode run_only").await;
    run("autopilot trigger-add Echo --on-created").await;
    let idle = shop.computer.try_run(&["autopilot", "continue", "Echo"]).await;
    assert!(idle.stderr.contains("no firing of this autopilot is held"), "{}", idle.stderr);

    run("issue create --title Spark").await;
    let is_held_after = async |completed: usize| {
        let history = run("autopilot runs Echo").await;
        (history.matches("completed").count() == completed && history.contains("Agents have started"))
            .then_some(())
    };
    eventually("the chain to stop", async || is_held_after(2).await).await;
    run("autopilot continue Echo").await;
    eventually("the chain to go on and stop again", async || is_held_after(4).await).await;
}
