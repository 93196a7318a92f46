//! `daemon install`, against a stand-in for systemctl.
#![cfg(target_os = "linux")]

use std::fs;

use muster_testkit::{Computer, Service};

use crate::flow::MUSTER;

#[tokio::test]
async fn the_installed_unit_starts_this_homes_daemon() {
    let computer = Computer::new(MUSTER);
    let _server = computer.server(&[]).await;
    computer.add_script("builder", "true");
    let unit_file = || fs::read_dir(computer.home.path().join(".config/systemd/user")).ok()?.next()?.ok();

    computer.home.add_program("systemctl", "#!/bin/sh\necho 'Failed to connect to bus' >&2; exit 1\n");
    let refused = computer.try_run(&["daemon", "install"]).await;
    assert!(refused.stderr.contains("no service manager") && unit_file().is_none(), "{refused:?}");
    computer.home.add_program("systemctl", "#!/bin/sh\necho \"$*\" >> \"$HOME/asked\"\n");
    assert!(
        computer
            .try_run(&["daemon", "install", "--", "--disk-limit", "lots"])
            .await
            .stderr
            .contains("not a size")
    );

    computer.run(&["daemon", "install", "--", "--device-name", "Ada's desk"]).await;
    let asked = || fs::read_to_string(computer.home.path().join("asked")).unwrap();
    assert!(asked().ends_with("--user daemon-reload\n--user enable --now muster-daemon\n"));
    let unit = fs::read_to_string(unit_file().unwrap().path()).unwrap();
    let words =
        |key: &str| shlex::split(unit.lines().find_map(|line| line.strip_prefix(key)).unwrap()).unwrap();
    let mut command = std::process::Command::new("/usr/bin/env");
    command
        .env_clear()
        .env("HOME", computer.home.path())
        .args(words("Environment="))
        .args(words("ExecStart="));
    let mut daemon = Service::spawn(&mut command, computer.home.root().join("service.log"));
    computer.team().runtime("builder").await;
    assert_eq!(computer.client().machines().await.unwrap()[0].name, "Ada's desk");
    assert!(daemon.stop().await.success());

    computer.run(&["daemon", "uninstall"]).await;
    assert!(asked().ends_with("--user disable --now muster-daemon\n") && unit_file().is_none());
}
