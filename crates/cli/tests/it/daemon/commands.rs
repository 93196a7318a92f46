use std::os::unix::fs::PermissionsExt;

use muster_testkit::Computer;
use serde_json::Value;

use crate::flow::MUSTER;

/// Stops a daemon in the background, also when the test fails.
struct Stopper<'a>(&'a Computer);

impl Drop for Stopper<'_> {
    fn drop(&mut self) {
        self.0.command(&["daemon", "stop"]).output().unwrap();
    }
}

#[tokio::test]
async fn a_daemon_in_the_background_starts_reports_restarts_and_stops() {
    let computer = Computer::new(MUSTER);
    let refused = computer.try_run(&["daemon", "start"]).await;
    assert!(refused.code == Some(1) && refused.stderr.contains("--join"), "{refused:?}");

    computer.add_script("builder", "true");
    let _server = computer.server(&[]).await;
    let _stopper = Stopper(&computer);
    let root = computer.home.path().join("elsewhere").display().to_string();
    let flags =
        ["--device-name", "Laptop", "--sandbox", "off", "--workspaces-root", &root, "--no-auto-update"];
    computer.run(&[&["daemon", "start"], &flags[..]].concat()).await;
    let status: Value = computer.json(&["daemon", "status"]).await;
    let runtime = computer.team().runtime("builder").await;
    assert_eq!([&status["status"], &status["device_name"]], ["running", "Laptop"]);
    assert!(status["workspaces"][0]["runtimes"].as_array().unwrap().contains(&runtime.id.to_string().into()));
    let identity = computer.muster_home().join("daemon/identity.json").metadata().unwrap();
    assert_eq!(identity.permissions().mode() & 0o777, 0o600);
    assert!(computer.try_run(&["daemon", "start", "--foreground"]).await.stderr.contains("already runs"));

    computer.run(&["daemon", "restart"]).await;
    let restarted: Value = computer.json(&["daemon", "status"]).await;
    assert!(restarted["pid"] != status["pid"] && restarted["daemon_id"] == status["daemon_id"]);
    assert_eq!(restarted["device_name"], "Laptop");
    assert_eq!(computer.json::<Value>(&["sandbox", "status"]).await["mode"], "off");
    assert_eq!(computer.run(&["daemon", "logs"]).await.matches("has started").count(), 2);

    computer.run(&["daemon", "stop"]).await;
    assert_eq!(computer.json::<Value>(&["daemon", "status"]).await["status"], "stopped");

    computer.run(&["daemon", "start"]).await;
    let team = computer.team();
    let key = team.assign("Anything", &team.agent("Builder", "builder").await, None).await;
    assert!(team.completed(&key, 1).await.work_dir.unwrap().starts_with(&root));
}

#[tokio::test]
async fn stop_leaves_the_daemon_of_up_alone() {
    let computer = Computer::new(MUSTER);
    let mut up = computer.up(&[]).await;
    assert!(computer.try_run(&["daemon", "stop"]).await.stderr.contains("muster up"));
    assert!(up.is_running());
}

#[tokio::test]
async fn an_agent_can_be_made_from_a_script_that_was_just_written() {
    let computer = Computer::new(MUSTER);
    computer.add_script("format-all", "true");
    let _server = computer.server(&[]).await;
    let _stopper = Stopper(&computer);
    computer.run(&["daemon", "start", "--heartbeat-interval", "3s"]).await;
    computer.add_script("format", "true");
    let agent: Value =
        computer.json(&["agent", "create", "--name", "Formatter", "--runtime", "format"]).await;
    assert_eq!(agent["runtime_id"], computer.team().runtime("format").await.id.to_string());

    let refused = computer.try_run(&["agent", "create", "--name", "Linter", "--runtime", "lint"]).await;
    assert!(refused.stderr.contains("executable"), "{refused:?}");
}

#[tokio::test]
async fn the_doctor_is_content_with_only_a_script_or_a_profile() {
    let computer = Computer::new(MUSTER);
    let _server = computer.server(&[]).await;
    let _daemon = computer.daemon(&["--heartbeat-interval", "100ms"]);
    assert!(computer.try_run(&["doctor"]).await.stdout.contains("FAIL Agent CLIs"));
    let passes_with = async |line: &str| {
        muster_testkit::eventually(line, async || {
            let said = computer.try_run(&["doctor"]).await;
            (said.code == Some(0) && said.stdout.contains(line)).then_some(())
        })
        .await
    };
    computer.add_script("builder", "true");
    passes_with("ok   Scripts: builder").await;

    std::fs::remove_file(computer.muster_home().join("scripts/builder")).unwrap();
    let profile = ["--display-name", "Truth", "--protocol-family", "script", "--command-name", "true"];
    computer.run(&[&["runtime", "profile", "create"], &profile[..]].concat()).await;
    muster_testkit::eventually("the profile", async || {
        (computer.try_run(&["daemon", "accept", "Truth", "--yes"]).await.code == Some(0)).then_some(())
    })
    .await;
    passes_with("ok   Profiles: Truth").await;
}
