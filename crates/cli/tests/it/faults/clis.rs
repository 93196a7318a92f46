//! CLIs that hang, block their pipes, leave work undone or go missing.

use muster_api::{FailureReason, WaitReason};
use muster_testkit::{Computer, Service, Team, eventually};

use super::waiting_for;
use crate::flow::{MUSTER, Shop, work_dir};

const OPENING: &str = r#"#!/bin/sh
    test "$1" = --version && exit
    read -r prompt
    echo '{"type":"system","subtype":"init","session_id":"one"}'
    call() { echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"Bash"}]}}'; }
    called() { echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1"}]}}'; }
    result() { echo '{"type":"result","subtype":"success","result":"'$1'"}'; }
"#;

/// With a CLI that speaks Claude Code's protocol.
async fn team_with(computer: &Computer, script: &str, flags: &[&str]) -> (Team, [Service; 2]) {
    computer.home.add_program("claude", &format!("{OPENING}{script}"));
    let server = computer.server(&[]).await;
    (computer.team(), [computer.daemon(flags), server])
}

#[tokio::test]
async fn a_hang_is_ended_with_its_children_while_a_quiet_tool_goes_on() {
    let script = "case $prompt in
        *Build*) call; until [ -e go ]; do sleep 0.05; done; called; result Built.;;
        *Hang*) exec 9> child; flock 9; setsid sleep 600 & sleep 600;;
        esac";
    let computer = Computer::new(MUSTER);
    let (team, _services) = team_with(&computer, script, &["--stall-timeout", "2s"]).await;
    let agent = team.agent("Builder", "claude").await;
    let build = team.assign("Build", &agent, None).await;
    let building =
        team.run_where(&build, 1, |run| run.step.as_deref().is_some_and(|step| step.contains("Bash"))).await;

    // It falls silent after the build did, so the build has outlasted the limit that ends it.
    let hang = team.assign("Hang", &agent, None).await;
    let hung = team.run_where(&hang, 1, |run| !run.setbacks.is_empty()).await;
    team.client.cancel_run(hung.id).await.unwrap();
    assert_eq!(hung.setbacks[0].reason, FailureReason::Stalled);
    let child = std::fs::File::create(work_dir(&hung).join("child")).unwrap();
    eventually("the hung run's child to be gone", async || child.try_lock().ok()).await;

    muster_testkit::write(&work_dir(&building).join("go"), "");
    assert_eq!(team.completed(&build, 1).await.attempt, building.attempt);
}

#[tokio::test]
async fn a_turn_that_ends_with_a_command_running_is_not_done() {
    let script = "case $prompt in
        *Forget*) touch forgetful; call; result Early.;;
        *Start*) call; result Early.;;
        *'still running'*) [ -e forgetful ] && call; result Waited.;;
        esac";
    let computer = Computer::new(MUSTER);
    let (team, _services) = team_with(&computer, script, &[]).await;
    let agent = team.agent("Builder", "claude").await;
    let (mended, forgotten) =
        (team.assign("Start", &agent, None).await, team.assign("Forget", &agent, None).await);
    assert_eq!(team.completed(&mended, 1).await.result.unwrap().output, "Waited.");
    assert_eq!(team.ended(&forgotten, 1).await.failure_reason, Some(FailureReason::Unfinished));
}

#[cfg(feature = "heavy")]
#[tokio::test]
async fn codex_is_sent_back_to_a_command_that_it_left_running() {
    use muster_testkit::{AgentCli, Model, Step};

    let (mut computer, model) = (Computer::new(MUSTER), Model::start());
    computer.home.install(AgentCli::Codex, &model);
    model.script("Run the tests", [Step::shell("sleep 600"), Step::say("They will pass.")]);
    model.script("still running", [Step::say("They hang.")]);
    let shop = Shop::open(computer, "codex", &[]).await;
    let run = shop.team.completed(&shop.assign("Run the tests").await, 1).await;
    assert_eq!(run.result.unwrap().output, "They hang.");
}

#[tokio::test]
async fn an_unread_prompt_a_flood_on_stderr_and_a_child_on_stdout_block_nothing() {
    let shop = Shop::with_script("sleep 600 & yes complaint | head -c 300000 >&2; echo Done.").await;
    let issue = muster_api::CreateIssue {
        title: "Read".into(),
        description: Some("界".repeat(40_000)),
        assignee_type: Some(muster_api::ActorType::Agent),
        assignee_id: Some(shop.builder.id.into()),
        ..Default::default()
    };
    let key = shop.team.client.create_issue(&issue).await.unwrap().identifier;
    assert_eq!(shop.team.completed(&key, 1).await.result.unwrap().output, "Done.");
}

#[tokio::test]
async fn work_waits_for_a_missing_cli_by_name_and_a_hung_version_probe_holds_nothing_up() {
    let computer = Computer::new(MUSTER);
    let (team, _services) = team_with(&computer, "result Done.", &["--heartbeat-interval", "100ms"]).await;
    let agent = team.agent("Builder", "claude").await;
    std::fs::remove_file(computer.home.root().join("bin/claude")).unwrap();
    eventually("the CLI to be missed", async || team.client.agent(agent.id).await.unwrap().wait).await;
    let key = team.assign("Fix", &agent, None).await;
    let wait = waiting_for(&team, &key, WaitReason::CliMissing).await.wait.unwrap();
    assert!(wait.text.starts_with("Claude Code is no longer installed"), "{wait:?}");

    let hangs = OPENING.replace("&& exit", "&& exec sleep 600");
    computer.home.add_program("claude", &format!("{hangs}result Done."));
    team.completed(&key, 1).await;
}

#[cfg(feature = "heavy")]
#[tokio::test]
async fn a_remote_that_never_answers_fails_the_run_at_gits_deadline() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let shop = Shop::with_script("true").await;
    let project = shop.team.project(&format!("git://{}/shop", silent.local_addr().unwrap())).await;
    let run = shop.team.ended(&shop.team.assign("Fix", &shop.builder, Some(&project)).await, 1).await;
    assert!(run.error.unwrap().contains("did not finish within 25 seconds"));
}
