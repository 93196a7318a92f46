use muster_api::{AgentSettings, LoginState};
use muster_testkit::{AgentCli, Computer, Model};
use serde_json::Value;

use super::{runtime_where, watchful};
use crate::flow::MUSTER;

#[tokio::test]
async fn a_cli_is_found_when_installed_and_asked_again_only_when_upgraded() {
    let computer = Computer::new(MUSTER);
    let _services = watchful(&computer).await;
    let (team, asked) = (computer.team(), computer.home.path().join("asked"));
    for (version, script) in [("1.0.0", "first"), ("1.1.0", "second")] {
        let program = format!("#!/bin/sh\necho {version} >> {}; echo openclaw v{version}\n", asked.display());
        computer.home.add_program("openclaw", &program);
        runtime_where(&team, "openclaw", |runtime| runtime.metadata.version == version).await;
        // Only a later heartbeat can find this.
        computer.add_script(script, "true");
        team.runtime(script).await;
    }
    assert_eq!(std::fs::read_to_string(asked).unwrap(), "1.0.0\n1.1.0\n");
}

#[tokio::test]
async fn a_runtime_lists_its_models_once_signed_in_and_guards_its_protocol() {
    let (mut computer, model) = (Computer::new(MUSTER), Model::start());
    computer.home.install_unconfigured(AgentCli::Pi);
    computer.home.set_env("PI_OFFLINE", "1");
    let _services = watchful(&computer).await;
    let team = computer.team();
    let out = runtime_where(&team, "pi", |runtime| runtime.login == LoginState::SignedOut).await;
    assert!(out.notice.unwrap().contains("pi auth login"));

    computer.home.point_at(AgentCli::Pi, model.url());
    let pi = runtime_where(&team, "pi", |runtime| runtime.login == LoginState::SignedIn).await;
    let models: Vec<_> =
        pi.models.iter().map(|model| (&model.id[..], model.efforts.contains(&"high".into()))).collect();
    assert_eq!(models, [("local/scripted", false), ("local/chosen-model", true)]);
    assert_eq!((&pi.metadata.version[..], pi.notice), (AgentCli::Pi.version(), None));

    let breaking = AgentSettings { custom_args: Some(vec!["--mode=json".into()]), ..Default::default() };
    let refused = team.client.update_agent(team.agent("Builder", "pi").await.id, &breaking).await;
    assert!(refused.unwrap_err().to_string().contains("--mode"));
}

#[tokio::test]
async fn the_doctor_says_what_is_wrong_and_how_to_fix_it() {
    let (mut computer, model) = (Computer::new(MUSTER), Model::start());
    computer.home.install_unconfigured(AgentCli::Claude);
    computer.home.set_env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    computer.home.add_program("kimi", "#!/bin/sh\necho 'no such command' >&2; exit 2\n");
    let sick = computer.try_run(&["doctor"]).await;
    assert_eq!(sick.code, Some(1));
    for line in ["FAIL Server", "ok   Git", "`muster daemon start`", "`claude auth login`", "no such command"]
    {
        assert!(sick.stdout.contains(line), "{line}: {sick:?}");
    }

    std::fs::remove_file(computer.home.root().join("bin/kimi")).unwrap();
    computer.home.point_at(AgentCli::Claude, model.url());
    let _up = computer.up(&[]).await;
    let checks: Vec<Value> = computer.json(&["doctor"]).await;
    let claude = checks.iter().find(|check| check["name"] == "Claude Code").unwrap();
    assert!(
        claude["detail"].as_str().unwrap().starts_with(&format!("{}, signed in", AgentCli::Claude.version()))
    );
}
