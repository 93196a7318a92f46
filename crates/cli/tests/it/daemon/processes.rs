//! What a run is given, what it may print, and when it is given up.

use muster_api::{FailureReason, MessageType, SetAgentEnv};
use muster_testkit::{Computer, Service, Team};

use crate::flow::{MUSTER, Shop};

#[tokio::test]
async fn a_run_gets_its_own_variables_and_never_its_owners_token() {
    for mode in ["standard", "off"] {
        let mut computer = Computer::new(MUSTER);
        computer.home.set_env("MULTICA_APP_URL", "http://owner.test");
        computer.add_script("builder", "env > .git/env; which muster multica; test -w $TMPDIR");
        let shop = Shop::open(computer, "builder", &["--sandbox", mode]).await;
        let run = shop.team.completed(&shop.assign("Look").await, 1).await;

        let env = std::fs::read_to_string(crate::flow::work_dir(&run).join(".git/env")).unwrap();
        for prefix in ["MUSTER_", "MULTICA_"] {
            let ours: Vec<_> = env.lines().filter_map(|line| line.strip_prefix(prefix)).collect();
            assert_eq!(ours.len(), 9, "{ours:?}");
            for start in ["TOKEN=mat_", "AGENT_NAME=Builder", "TASK_SLOT=0", &format!("TASK_ID={}", run.id)] {
                assert!(ours.iter().any(|line| line.starts_with(start)), "{start} in {ours:?}");
            }
        }
        assert!(!env.contains(shop.computer.profile().token.expose()));
        let bin = shop.computer.muster_home().join("daemon/bin");
        assert_eq!(run.result.unwrap().output, format!("{0}/muster\n{0}/multica", bin.display()));
    }
}

#[tokio::test]
async fn output_is_cleaned_cut_and_masked() {
    let script = r#"cat > .git/stdin
        printf 'nul\0 bad\377 %s %s\n' "$CI" "$MUSTER_TOKEN"
        printf 's3cr3t-'; sleep 0.1; printf 'v4lue\n'
        head -c 20000000 /dev/zero | tr '\0' x; echo; echo
        echo "Used $SHOP_DSN.""#;
    let shop = Shop::with_script(script).await;
    let custom_env =
        [("CI", "true"), ("SHOP_DSN", "s3cr3t-v4lue")].map(|(name, value)| (name.into(), value.into()));
    shop.team
        .client
        .set_agent_env(shop.builder.id, &SetAgentEnv { custom_env: custom_env.into() })
        .await
        .unwrap();
    let run = shop.team.completed(&shop.assign("Print a lot").await, 1).await;

    let printed = shop.said(&run, MessageType::Text).await;
    assert!(printed.starts_with("nul\u{fffd} bad\u{fffd} true [REDACTED]\n[REDACTED]\n"), "{:.200}", printed);
    assert!(printed.contains("bytes left out") && printed.len() < 100_000);
    let first = shop.team.steps(&run).await.remove(0);
    let given = std::fs::read_to_string(crate::flow::work_dir(&run).join(".git/stdin")).unwrap();
    assert_eq!((first.kind, first.content), (MessageType::Prompt, Some(given)));
    assert_eq!(run.result.unwrap().output, "Used [REDACTED].");
}

/// A server and a daemon with these flags.
async fn apart(computer: &Computer, flags: &[&str]) -> (Team, [Service; 2]) {
    let server = computer.server(&[]).await;
    (computer.team(), [computer.daemon(flags), server])
}

#[tokio::test]
async fn silence_and_a_long_run_are_each_given_up_with_the_work_kept() {
    for (flag, script, reason) in [
        ("--tool-timeout", "sleep 600", FailureReason::Stalled),
        ("--agent-timeout", "while echo busy; do sleep 0.1; done", FailureReason::Timeout),
    ] {
        let computer = Computer::new(MUSTER);
        computer.add_script("builder", script);
        let (team, _services) = apart(&computer, &[flag, "1s"]).await;
        let key = team.assign("Wait", &team.agent("Builder", "builder").await, None).await;
        for setbacks in 1..=2 {
            team.run_where(&key, 1, |run| run.setbacks.len() >= setbacks).await;
            team.client.rerun(&key).await.unwrap();
        }
        let run = team.ended(&key, 1).await;
        assert_eq!(run.failure_reason, Some(reason));
        assert!(run.next_step.unwrap().contains(flag) && run.work.is_some());
    }
}

#[tokio::test]
async fn a_cli_that_lingers_or_vanishes_does_not_hold_its_run() {
    let computer = Computer::new(MUSTER);
    let claude = r#"#!/bin/sh
        test "$1" = --version && exit
        read -r prompt
        case $prompt in *Vanish*) echo 'not the protocol'; exit 0; esac
        echo '{"type":"result","subtype":"success","is_error":false,"result":"Done."}'
        exec sleep 600"#;
    computer.home.add_program("claude", claude);
    let shop = Shop::open(computer, "claude", &[]).await;
    let (lingers, vanishes) = (shop.assign("Linger").await, shop.assign("Vanish").await);
    assert_eq!(shop.team.completed(&lingers, 1).await.result.unwrap().output, "Done.");
    let run = shop.team.ended(&vanishes, 1).await;
    assert!(shop.said(&run, MessageType::Notice).await.contains("not the protocol"));
    assert!(run.error.unwrap().contains("before it had finished"));
}

#[tokio::test]
async fn a_new_script_is_found_and_two_workspaces_share_the_slots() {
    let computer = Computer::new(MUSTER);
    let flags = ["--heartbeat-interval", "100ms", "--max-concurrent-tasks", "1"];
    let (first, _services) = apart(&computer, &flags).await;
    muster_testkit::eventually("the machine", async || first.client.machines().await.unwrap().pop()).await;
    computer.add_script("builder", "echo slot $MUSTER_TASK_SLOT; until [ -e go ]; do sleep 0.05; done");

    let other: muster_api::Workspace =
        computer.json(&["workspace", "create", "--name", "Other", "--slug", "other"]).await;
    let second = Team { client: computer.client().in_workspace(other.id) };
    let join = second.client.create_join_token().await.unwrap();
    computer.run(&["daemon", "start", "--join", join.token.expose()]).await;

    let key = first.assign("One", &first.agent("Builder", "builder").await, None).await;
    let running = first.run_printing(&key, 1, "slot 0").await;
    let key = second.assign("Two", &second.agent("Builder", "builder").await, None).await;
    second.run_where(&key, 1, |run| run.status.is_leased()).await;
    muster_testkit::write(&crate::flow::work_dir(&running).join("go"), "");
    second.run_printing(&key, 1, "slot 0").await;
}

#[tokio::test]
async fn a_script_saved_on_windows_runs_and_a_missing_interpreter_is_named() {
    let shop = Shop::with_script("true").await;
    let run = async |title: &str, script: &str| {
        muster_testkit::write_executable(&shop.computer.muster_home().join("scripts/builder"), script);
        shop.team.ended(&shop.assign(title).await, 1).await
    };
    for (title, script) in [
        ("CRLF", "#!/bin/sh\r\nif true; then\r\n echo Done.\r\nfi\r\n"),
        ("Both", "\u{feff}#!/usr/bin/env bash\r\necho Done.\r\n"),
        ("BOM", "\u{feff}#!/bin/sh -e\necho Done.\n"),
    ] {
        let run = run(title, script).await;
        assert_eq!(run.result.as_ref().map(|result| &*result.output), Some("Done."), "{run:#?}");
    }
    let error = run("Missing", "#!/no/such/shell\n").await.error.unwrap();
    assert!(error.contains("its interpreter, /no/such/shell, is not on"), "{error}");
}
