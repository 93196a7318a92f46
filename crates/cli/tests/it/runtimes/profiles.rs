use muster_api::{AgentSettings, Presence, Profile, ProfileSettings};
use muster_testkit::{AgentCli, Computer, Model, Step, eventually, write_executable};

use super::{runtime_where, watchful};
use crate::flow::MUSTER;

async fn define(computer: &Computer, family: &str, command: &str, fixed_args: &[&str]) -> Profile {
    let settings = ProfileSettings {
        display_name: Some("Ours".into()),
        protocol_family: Some(family.into()),
        command_name: Some(command.into()),
        fixed_args: Some(fixed_args.iter().map(|&arg| arg.into()).collect()),
        ..Default::default()
    };
    let profile = computer.client().create_profile(computer.profile().workspace_id, &settings).await.unwrap();
    awaits_acceptance(computer).await;
    profile
}

async fn awaits_acceptance(computer: &Computer) {
    eventually("the daemon to hear of the profile", async || {
        computer.try_run(&["daemon", "profiles"]).await.stdout.contains("not accepted").then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_profile_runs_only_as_its_machines_owner_accepted_it() {
    let computer = Computer::new(MUSTER);
    computer.home.add_program("greet", "#!/bin/sh\nprintf '[%s]' \"$@\"\n");
    let _services = watchful(&computer).await;
    let (team, profile) = (computer.team(), define(&computer, "script", "greet", &["two words"]).await);
    let id = profile.id.to_string();
    let unanswered = computer.try_run(&["daemon", "accept", "Ours"]).await;
    assert!(unanswered.code == Some(1) && unanswered.stdout.contains("greet 'two words'"), "{unanswered:?}");
    assert!(team.client.runtimes().await.unwrap().is_empty());

    computer.run(&["daemon", "accept", "Ours", "--yes"]).await;
    let agent = team.agent("Builder", &id).await;
    let last = AgentSettings { custom_args: Some(vec!["$(id); *".into()]), ..Default::default() };
    team.client.update_agent(agent.id, &last).await.unwrap();
    let said = async |key: &str| team.completed(key, 1).await.result.unwrap().output;
    assert_eq!(said(&team.assign("Greet", &agent, None).await).await, "[two words][$(id); *]");

    let changed = ProfileSettings { fixed_args: Some(vec!["other".into()]), ..Default::default() };
    team.client.update_profile(profile.workspace_id, profile.id, &changed).await.unwrap();
    runtime_where(&team, &id, |runtime| runtime.status == Presence::Offline).await;
    let waiting = team.assign("Greet again", &agent, None).await;
    let elsewhere = computer.home.path().join("tools/greet");
    write_executable(&elsewhere, "#!/bin/sh\necho \"elsewhere, $1\"\n");
    computer.run(&["runtime", "profile", "set-path", &id, "--path", elsewhere.to_str().unwrap()]).await;
    awaits_acceptance(&computer).await;
    computer.run(&["daemon", "accept", "Ours", "--yes"]).await;
    assert_eq!(said(&waiting).await, "elsewhere, other");

    computer.run(&["daemon", "withdraw", "Ours"]).await;
    runtime_where(&team, &id, |runtime| runtime.status == Presence::Offline).await;
}

#[tokio::test]
async fn a_wrapper_gets_the_settings_and_arguments_of_its_family() {
    let (mut computer, model) = (Computer::new(MUSTER), Model::start());
    computer.home.install(AgentCli::Codex, &model);
    computer.home.add_program("wrapped", "#!/bin/sh\nexport TEAM=\"$1\"; shift; exec codex \"$@\"\n");
    model.script("", [Step::shell("echo \"team $TEAM\""), Step::say("Done.")]);
    let _services = watchful(&computer).await;
    let (team, profile) = (computer.team(), define(&computer, "codex", "wrapped", &["blue"]).await);
    computer.run(&["daemon", "accept", "Ours", "--yes"]).await;
    let agent = team.agent("Builder", &profile.id.to_string()).await;
    team.completed(&team.assign("Say the team", &agent, None).await, 1).await;
    assert!(model.turns()[1].contains("team blue"));
}
