//! `up`, `server` and signing in.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use muster_testkit::{Output, Postgres, write};

use super::{assert_fails, assert_has, computer, json};

#[tokio::test]
async fn the_first_start_makes_everything_and_the_next_reuses_it() {
    let computer = computer();
    computer.add_script("noop", "true");
    let mut up = computer.up(&[]).await;
    assert_has(&up.stderr(), "--runtime noop");
    let mode =
        |path: &str| fs::metadata(computer.muster_home().join(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(""), mode("config.json")), (0o700, 0o600));
    assert_has(&computer.try_run(&["auth", "status"]).await.stderr, "Tester <tester@example.com>");
    assert_has(&computer.run(&["open", "--no-open"]).await, "/sign-in#");
    assert_fails(&computer.try_run(&["up", "--port", "0", "--no-open"]).await, 1, "already running");
    let token = computer.run(&["auth", "token"]).await;
    assert!(up.stop().await.success());
    assert_eq!(up.next_line().await, None);

    let _up = computer.up(&[]).await;
    assert_eq!(computer.run(&["auth", "token"]).await, token);
    let machines = json(&computer, &["machine", "list", "--output", "json"]).await;
    assert_eq!((machines.as_array().unwrap().len(), &machines[0]["status"]), (1, &"online".into()));
}

#[tokio::test]
async fn a_start_replaces_a_token_that_no_longer_works() {
    let computer = computer();
    let mut server = computer.server(&[]).await;
    let tokens = json(&computer, &["token", "list", "--output", "json"]).await;
    computer.run(&["token", "revoke", tokens[0]["id"].as_str().unwrap()]).await;
    assert_fails(&computer.try_run(&["auth", "status"]).await, 3, "hint:");
    server.stop().await;

    let _server = computer.server(&[]).await;
    computer.run(&["auth", "status"]).await;
}

#[tokio::test]
async fn a_profile_for_another_server_is_never_replaced() {
    let computer = computer();
    let (path, profile) =
        (computer.muster_home().join("config.json"), r#"{"server_url": "http://127.0.0.1:1"}"#);
    write(&path, profile);
    assert_fails(&computer.try_run(&["server", "--port", "0"]).await, 1, "--profile local");

    let _server = computer.server(&["--profile", "local"]).await;
    computer.run(&["issue", "list", "--profile", "local"]).await;
    assert_eq!(fs::read_to_string(path).unwrap(), profile);
}

#[tokio::test]
async fn a_shared_directory_is_not_made_private() {
    let computer = computer();
    fs::create_dir(computer.muster_home()).unwrap();
    fs::set_permissions(computer.muster_home(), fs::Permissions::from_mode(0o1777)).unwrap();
    assert_fails(&computer.try_run(&["server", "--port", "0"]).await, 1, "shared with other users");
    assert_eq!(fs::metadata(computer.muster_home()).unwrap().permissions().mode() & 0o7777, 0o1777);
}

#[tokio::test]
async fn a_home_can_change_its_database_and_back() {
    let (computer, database) = (computer(), Postgres::database().unwrap());
    computer.add_script("noop", "true");
    for (flags, has_agent) in [(&[][..], false), (&["--database-url", database.url()], false), (&[], true)] {
        if has_agent {
            assert_fails(&computer.try_run(&["server", "--port", "0"]).await, 1, "uses-postgresql");
            std::fs::remove_file(computer.muster_home().join("uses-postgresql")).unwrap();
        }
        let mut up = computer.up(flags).await;
        let created = computer.try_run(&["agent", "create", "--name", "Builder", "--runtime", "noop"]).await;
        assert_eq!(created.code, Some(i32::from(has_agent)), "{created:#?}");
        assert!(up.stop().await.success());
    }
}

#[tokio::test]
async fn a_busy_port_is_explained_and_a_flag_beats_the_environment() {
    let mut computer = computer();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    computer.home.set_env("MUSTER_PORT", taken.local_addr().unwrap().port().to_string());
    assert_fails(&computer.try_run(&["server"]).await, 1, "choose another with --port");
    computer.server(&[]).await;
}

#[tokio::test]
async fn a_server_that_does_not_answer_exits_with_2() {
    let mut computer = computer();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    computer.home.set_env("MUSTER_HTTP_TIMEOUT", "50ms");
    let url = format!("http://{}", silent.local_addr().unwrap());
    assert_fails(
        &computer.try_run(&["login", "--server-url", &url, "--token", "mul_x"]).await,
        2,
        "cannot reach",
    );
}

#[tokio::test]
async fn another_computer_signs_in_with_a_token() {
    let (host, laptop) = (computer(), computer());
    let _server = host.server(&[]).await;
    let url = host.profile().server_url.to_string();
    assert_fails(
        &laptop.try_run(&["login", "--server-url", &url, "--token", "mul_wrong"]).await,
        3,
        "error:",
    );

    let issued = json(&host, &["token", "create", "--name", "laptop"]).await;
    let saved = laptop.home.path().join("token");
    write(&saved, &format!("{}\r\n", issued["token"].as_str().unwrap()));
    let mut login = laptop.command(&["login", "--server-url", &url, "--token"]);
    login.stdin(fs::File::open(saved).unwrap());
    assert_has(&Output::of(login).await.stderr, "Signed in");
    assert_eq!(laptop.profile().workspace_id, host.profile().workspace_id);

    laptop.run(&["auth", "logout"]).await;
    assert_fails(&laptop.try_run(&["issue", "list"]).await, 3, "not signed in");
}
