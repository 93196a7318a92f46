//! Real Claude Code and real Codex, on the scripted model.

use muster_api::{FailureReason, Issue, MessageType, Project, Run, RunStatus, TICKS_PER_DOLLAR, Tokens};
use muster_testkit::{AgentCli, Computer, Gate, Home, Model, Output, Repo, Request, Step, write};
use serde_json::Value;

use super::{LEAVE_A_CHILD, MUSTER, Shop, branch, child_is_alive, replies, work_dir};

const TITLE: &str = "Fix the rounding bug";
const DESCRIPTION: &str = "Totals are a cent off.\nRound half up, as in «§4» of <the terms> & conditions.";
const INSTRUCTIONS: &str = "You look after the checkout page.\nKeep changes small.";
const REPOSITORY_RULES: &str = "# Rules\n\nMoney is in whole cents — never a `float`.";
const FOLLOW_UP: &str = "Please add a note to the changelog.";

fn computer_with(cli: AgentCli, model: &Model) -> Computer {
    let mut computer = Computer::new(MUSTER);
    computer.home.install(cli, model);
    computer
}

async fn shop_with(cli: AgentCli, model: &Model) -> Shop {
    Shop::open(computer_with(cli, model), cli.name(), &[]).await
}

fn tokens(run: &Run) -> Tokens {
    let mut sum = Tokens::default();
    run.usage.iter().for_each(|usage| sum += usage.tokens);
    sum
}

fn cost(run: &Run) -> Option<i64> {
    run.usage.iter().map(|usage| usage.cost_usd_ticks).sum()
}

/// What Claude Code by itself says that one reply costs.
async fn claude_price_per_reply() -> i64 {
    let (model, mut home) = (Model::start(), Home::new());
    model.script("", [Step::say("Hello.")]);
    home.install(AgentCli::Claude, &model);
    let mut claude = home.bare(AgentCli::Claude, "Hello");
    claude.arg("--output-format=json");
    let result: Value = serde_json::from_str(&Output::of(claude).await.stdout).unwrap();
    let ticks = (result["total_cost_usd"].as_f64().unwrap() * TICKS_PER_DOLLAR as f64).round() as i64;
    assert!(ticks > 0);
    ticks
}

/// The README's commands, then a follow-up comment. Gives both runs.
async fn issue_to_review_and_follow_up(cli: AgentCli, rules_file: &str) -> [Run; 2] {
    let model = Model::start();
    model.script(
        TITLE,
        [
            Step::think("The mode is wrong."),
            Step::shell("echo \"in $(pwd -P).\"; echo half-up > rounding; git commit -qam 'Round half up'"),
            Step::shell("echo 'assert 0.5 -> 1' > rounding.test"),
            Step::say("Totals now round half up."),
        ],
    );
    model.script(FOLLOW_UP, [Step::shell("cat rounding > CHANGELOG"), Step::say("Noted in the changelog.")]);
    let repo = Repo::with_files(&[(rules_file, REPOSITORY_RULES), ("rounding", "down\n")]);
    write(&repo.path().join("rounding"), "the user's unsaved edit\n");
    write(&repo.path().join("notes"), "the user's untracked file\n");
    let (working_copy, main) = (repo.snapshot(), repo.git(&["rev-parse", "main"]));

    let muster = computer_with(cli, &model);
    let _up = muster.up(&[]).await;
    let project: Project =
        muster.json(&["project", "create", "--title", "Shop", "--repo", repo.location()]).await;
    muster
        .run(&[
            "agent",
            "create",
            "--name",
            "Builder",
            "--runtime",
            cli.name(),
            "--instructions",
            INSTRUCTIONS,
        ])
        .await;
    let create = ["issue", "create", "--title", TITLE, "--description", DESCRIPTION, "--assignee", "Builder"];
    let issue: Issue = muster.json(&[&create[..], &["--project", &project.id.to_string()]].concat()).await;
    let (team, key) = (muster.team(), &issue.identifier);
    let branch = branch(key);

    let first = team.completed(key, 1).await;
    assert_eq!(team.issue(key).await.status, "in_review");
    assert_eq!(replies(&team, key).await, ["Totals now round half up."]);
    assert_eq!(first.branch_name.as_ref(), Some(&branch));
    assert_eq!(repo.files_at(&branch), [rules_file, "rounding", "rounding.test"]);
    assert_eq!(repo.read_at(&branch, "rounding"), "half-up\n");
    assert_eq!(tokens(&first), cli.tokens(3));
    let kinds: Vec<_> = team.steps(&first).await.into_iter().map(|step| step.kind).collect();
    let from_the_cli: Vec<_> = kinds.into_iter().filter(|kind| *kind != MessageType::Notice).collect();
    {
        use MessageType::*;
        assert_eq!(from_the_cli, [Prompt, Thinking, ToolUse, ToolResult, ToolUse, ToolResult, Text]);
    }

    let turns = model.turns();
    assert_eq!(turns.len(), 3, "bookkeeping must cost no model turn");
    for text in [TITLE, DESCRIPTION, INSTRUCTIONS, REPOSITORY_RULES] {
        assert!(turns[0].contains(text), "{text:?} did not reach the model: {:#?}", turns[0].user_texts());
    }
    assert!(turns[1].tool_results()[0].contains(&format!("in {}.", work_dir(&first).display())));
    assert!(work_dir(&first).join(".git").is_dir() && work_dir(&first) != repo.path());

    muster.run(&["issue", "comment", "add", key, "--content", FOLLOW_UP]).await;
    let second = team.completed(key, 2).await;
    assert_eq!(team.issue(key).await.status, "in_review");
    assert_eq!(replies(&team, key).await, ["Totals now round half up.", "Noted in the changelog."]);
    assert_eq!((&second.work_dir, &second.branch_name), (&first.work_dir, &first.branch_name));
    assert_eq!(repo.read_at(&branch, "CHANGELOG"), "half-up\n");
    assert_eq!(tokens(&second), cli.tokens(2), "a resumed run counts only its own replies");
    assert_eq!(team.client.issue_usage(key).await.unwrap().total_output_tokens, cli.tokens(5).output_tokens);

    let turns = model.turns();
    assert_eq!(turns.len(), 5);
    assert_resumed_with_only_the_comment(&turns[2], &turns[3]);
    assert_eq!(repo.branches(), [branch.as_str(), "main"]);
    assert_eq!(repo.git(&["rev-parse", "main"]), main);
    assert_eq!(repo.snapshot(), working_copy);
    [first, second]
}

fn assert_resumed_with_only_the_comment(before: &Request, resumed: &Request) {
    assert_eq!(resumed.tool_results(), before.tool_results(), "the conversation was not resumed");
    assert_eq!(resumed.count(FOLLOW_UP), 1);
    for text in [DESCRIPTION, INSTRUCTIONS, REPOSITORY_RULES] {
        assert_eq!(resumed.count(text), 1, "{text:?}");
    }
    assert_eq!(resumed.count("Totals now round half up."), 1, "the agent was sent its own summary");
    // A CLI may add reminders of its own later in the conversation. The provider caches the start.
    assert!(resumed.instructions().starts_with(before.instructions()), "{:#?}", resumed.instructions());
    assert_eq!(resumed.tool_names(), before.tool_names());
}

#[tokio::test]
async fn claude_takes_an_issue_to_review_and_follows_up() {
    let [first, second] = issue_to_review_and_follow_up(AgentCli::Claude, "CLAUDE.md").await;
    let price = claude_price_per_reply().await;
    assert_eq!([cost(&first), cost(&second)], [Some(3 * price), Some(2 * price)]);
}

#[tokio::test]
async fn codex_takes_an_issue_to_review_and_follows_up() {
    let [first, second] = issue_to_review_and_follow_up(AgentCli::Codex, "AGENTS.md").await;
    assert_eq!(first.usage[0].cost_source, muster_api::CostSource::Estimated, "Codex reports no cost");
    assert_eq!(cost(&first).unwrap() / 3, cost(&second).unwrap() / 2);
}

#[tokio::test]
async fn each_cli_gets_the_rules_written_for_the_other() {
    for (cli, file) in [(AgentCli::Claude, "AGENTS.md"), (AgentCli::Codex, "CLAUDE.md")] {
        let model = Model::start();
        model.script(TITLE, [Step::say("Nothing to fix.")]);
        let shop = shop_with(cli, &model).await;
        shop.repo.commit("Add rules", &[(file, REPOSITORY_RULES)]);
        shop.team.completed(&shop.assign(TITLE).await, 1).await;
        assert_eq!(model.turns()[0].count(REPOSITORY_RULES), 1, "{cli:?} and {file}");
    }
}

#[tokio::test]
async fn cancelling_ends_every_process_and_keeps_the_work_and_the_usage() {
    for cli in AgentCli::CLAUDE_AND_CODEX {
        let (model, never) = (Model::start(), Gate::default());
        let work = Step::shell(format!("{LEAVE_A_CHILD}; echo 2 > price"));
        model.script(TITLE, [work, Step::hold(&never)]);
        let shop = shop_with(cli, &model).await;
        let key = shop.assign(TITLE).await;
        never.reached().await;
        let run = shop.team.run_where(&key, 1, |run| run.work_dir.is_some()).await;
        assert!(child_is_alive(&run), "{cli:?}");

        shop.computer.run(&["issue", "cancel-task", &run.id.to_string()]).await;
        let run = shop.team.run_where(&key, 1, |run| run.work.is_some()).await;
        assert_eq!(run.status, RunStatus::Cancelled);
        assert!(!child_is_alive(&run), "{cli:?}");
        assert_eq!(shop.repo.read_at(&branch(&key), "price"), "2\n");
        assert_eq!(tokens(&run), cli.tokens(1), "{cli:?}");
    }
}

#[tokio::test]
async fn a_provider_error_fails_the_run_with_its_reason_and_keeps_the_usage() {
    for cli in AgentCli::CLAUDE_AND_CODEX {
        let model = Model::start();
        let shop = shop_with(cli, &model).await;
        model.script("Meet an error", [Step::shell("echo 2 > price"), Step::error(400)]);
        let key = shop.assign("Meet an error").await;
        let run = shop.team.ended(&key, 1).await;
        assert_eq!(
            (run.status, run.failure_reason),
            (RunStatus::Failed, Some(FailureReason::AgentError)),
            "{run:#?}"
        );
        assert!(run.next_step.as_ref().is_some_and(|step| !step.is_empty()));
        assert_eq!(tokens(&run), cli.tokens(1), "{cli:?}");
        assert_eq!(shop.team.issue(&key).await.status, "todo");
        assert_eq!(shop.repo.read_at(&branch(&key), "price"), "2\n");
    }
}

#[tokio::test]
async fn a_cli_asks_through_muster_on_its_path_and_hears_the_answer() {
    for cli in AgentCli::CLAUDE_AND_CODEX {
        let model = Model::start();
        model.script(TITLE, [Step::shell("muster ask 'Up or down?'"), Step::say("I have asked.")]);
        model.script("Upwards, please.", [Step::shell("echo up > rounding"), Step::say("Rounded up.")]);
        let shop = shop_with(cli, &model).await;
        let key = shop.assign(TITLE).await;
        shop.team.completed(&key, 1).await;
        let notice = shop.team.issue(&key).await.notice;
        assert_eq!(notice.map(|notice| notice.text).as_deref(), Some("Up or down?"), "{cli:?}");

        shop.team.comment(&key, "Upwards, please.").await;
        shop.team.completed(&key, 2).await;
        assert_eq!(shop.team.issue(&key).await.status, "in_review");
        assert_eq!(shop.repo.read_at(&branch(&key), "rounding"), "up\n");
    }
}
