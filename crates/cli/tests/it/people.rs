use muster_api::{Secret, SignUp};
use muster_client::Url;
use muster_testkit::services::Mailpit;
use muster_testkit::{Computer, Output, Repo, Team, eventually, write};
use serde_json::{Value, json};

fn computer() -> Computer {
    Computer::new(env!("CARGO_BIN_EXE_muster"))
}

fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

#[track_caller]
fn assert_fails(output: &Output, code: i32, words: &str) {
    assert!(output.code == Some(code) && output.stderr.contains(words), "{output:?}");
}

/// The session of a new member called Ada.
async fn ada(host: &Computer) -> Secret {
    let link = host.run(&["workspace", "member", "invite", "ada@example.com"]).await;
    let code = link.trim().split_once("/invite#").unwrap().1.into();
    let form = SignUp { code, name: "Ada".into(), password: "a long enough password".into() };
    host.client().sign_up(&form).await.unwrap().token
}

#[tokio::test]
async fn setup_signs_in_through_the_browser_and_starts_the_daemon() {
    let (host, laptop) = (computer(), computer());
    let _server = host.server(&[]).await;
    let (server, session) = (host.profile().server_url, ada(&host).await);
    let mut setup = laptop.spawn(&["setup", "self-host", "--server-url", server.as_str(), "--no-open"]);
    let page = Url::parse(&setup.next_line().await.unwrap()).unwrap();
    assert_eq!(page.path(), "/login");
    let parameter = |name| page.query_pairs().find(|(key, _)| key == name).unwrap().1.into_owned();

    let handoff = http().post(server.join("api/auth/handoffs").unwrap()).bearer_auth(session.expose());
    let handoff: Value = handoff.send().await.unwrap().json().await.unwrap();
    let handoff = handoff["token"].as_str().unwrap();
    for (state, status) in [("another".to_owned(), 400), (parameter("cli_state"), 200)] {
        let callback = http().get(parameter("cli_callback")).query(&[("token", handoff), ("state", &state)]);
        assert_eq!(callback.send().await.unwrap().status(), status);
    }
    let ended = setup.wait().await;
    let machines = host.client().machines().await.unwrap();
    laptop.run(&["daemon", "stop"]).await;
    assert!(ended.success());
    assert_eq!(machines[0].owner_id, laptop.client().me().await.unwrap().id);
    assert!(laptop.profile().token.expose().starts_with("mul_"));
    assert_eq!(host.client().with_token(handoff.into()).me().await.unwrap_err().status(), Some(401));
}

#[tokio::test]
async fn members_are_managed_and_audited() {
    let host = computer();
    let _server = host.server(&[]).await;
    ada(&host).await;
    let invited: Value =
        host.json(&["workspace", "member", "invite", "bo@example.com", "--role", "admin"]).await;
    assert_eq!((&invited["status"], &invited["role"]), (&json!("pending"), &json!("admin")));
    assert!(host.run(&["workspace", "invitation", "list"]).await.contains("bo@example.com"));
    host.run(&["workspace", "invitation", "revoke", "bo@example.com"]).await;
    assert_eq!(host.json::<Value>(&["workspace", "invitation", "list"]).await, json!([]));

    assert_eq!(
        host.json::<Value>(&["workspace", "member", "set-role", "ada", "admin"]).await["role"],
        "admin"
    );
    assert_fails(&host.try_run(&["workspace", "member", "remove", "ad"]).await, 1, "`ad`");
    let log = host.run(&["workspace", "audit", "--involving", "ada", "--limit", "1"]).await;
    assert!(log.contains("role_changed") && log.contains("from=member to=admin"), "{log}");
    host.run(&["workspace", "member", "remove", "ada@example.com"]).await;
    assert_fails(&host.try_run(&["workspace", "leave", "muster"]).await, 1, "last owner");
}

#[tokio::test]
async fn a_removed_members_daemon_ends_its_runs_keeps_their_work_and_can_join_again() {
    let (host, laptop) = (computer(), computer());
    let _server = host.server(&[]).await;
    let (ours, hers) = (host.team(), Team { client: host.client().with_token(ada(&host).await) });
    let (server, join) = (host.profile().server_url, hers.client.create_join_token().await.unwrap());
    laptop.add_script("builder", "echo 2 > price; echo waiting; sleep 600");
    let _daemon = laptop.daemon(&["--server-url", server.as_str(), "--join", join.token.expose()]);
    let repo = Repo::with_files(crate::flow::FILES);
    let (agent, project) = (hers.agent("Builder", "builder").await, hers.project(repo.location()).await);
    let key = hers.assign("Change the price", &agent, Some(&project)).await;
    hers.run_printing(&key, 1, "waiting").await;

    host.run(&["workspace", "member", "remove", "ada@example.com"]).await;
    eventually("the run to end", async || {
        let status: Value = laptop.json(&["daemon", "status"]).await;
        (status["workspaces"][0]["removed"] == true && status["active_task_count"] == 0).then_some(())
    })
    .await;
    assert_eq!(repo.read_at(&crate::flow::branch(&key), "price"), "2\n");
    let said = laptop.try_run(&["doctor"]).await.stdout;
    assert!(said.contains("was removed") && said.contains("`muster machine add`"), "{said}");

    let join = ours.client.create_join_token().await.unwrap();
    laptop.run(&["daemon", "start", "--server-url", server.as_str(), "--join", join.token.expose()]).await;
    assert_ne!(ours.runtime("builder").await.id, agent.runtime_id);
    host.run(&["agent", "copy", "Builder", "--runtime", "builder"]).await;
}

#[tokio::test]
async fn repositories_are_added_once_and_removed() {
    let host = computer();
    let _server = host.server(&[]).await;
    let (shop, site) = ("https://git.example/shop.git", "git@git.example:site.git");
    host.run(&["repo", "add", shop, shop]).await;
    let reply: Value = host.json(&["repo", "add", shop, "--url", site, "--description", "Ours"]).await;
    assert_eq!(reply["added"], json!([{ "url": site, "description": "Ours" }]));
    assert_eq!(host.json::<Value>(&["repo", "rm", site]).await["removed"][0]["url"], site);
    assert_fails(&host.try_run(&["repo", "remove", shop, site]).await, 1, "has no repository");
    assert_eq!(host.json::<Value>(&["repo", "list"]).await, json!([{ "url": shop, "description": "Ours" }]));
}

#[tokio::test]
async fn an_operator_resets_access_while_the_server_runs() {
    let host = computer();
    assert_fails(&host.try_run(&["admin", "reset-access", "ada@example.com"]).await, 1, "MUSTER_HOME");
    let _server = host.server(&[]).await;
    let old = host.client().with_token(ada(&host).await);
    assert_fails(&host.try_run(&["admin", "reset-access", "bo@example.com"]).await, 1, "bo@example.com");

    let link = host.run(&["admin", "reset-access", "Ada@example.com"]).await;
    let code = link.trim().strip_prefix(&format!("{}sign-in#", host.profile().server_url)).unwrap();
    assert_eq!(old.me().await.unwrap_err().status(), Some(401));
    let user =
        old.redeem_sign_in_link(&muster_api::RedeemSignInLink { code: code.into() }).await.unwrap().user;
    assert_eq!((&*user.name, user.has_password), ("Ada", false));
    assert!(host.run(&["workspace", "audit"]).await.contains("access_reset"));
}

#[tokio::test]
async fn mail_is_set_up_by_the_environment_and_a_file() {
    let mut host = computer();
    let start = ["server", "--port", "0"];
    host.home.set_env("MUSTER_SIGN_UP_DOMAINS", "@Example.com, example.org");
    assert_fails(&host.try_run(&start).await, 1, "MUSTER_SIGN_UP_DOMAINS needs MUSTER_SMTP_URL");

    let (mailpit, file) = (Mailpit::start().await, host.home.root().join("smtp"));
    write(&file, &format!("\u{feff}{}\r\n", mailpit.smtp_url));
    host.home.set_env("MUSTER_SMTP_URL_FILE", file);
    assert_fails(&host.try_run(&start).await, 1, "MUSTER_MAIL_FROM");
    host.home.set_env("MUSTER_MAIL_FROM", "muster@example.com");
    let _server = host.server(&[]).await;
    host.run(&["workspace", "member", "invite", "ada@example.com"]).await;
    assert!(mailpit.take("ada@example.com").await.text.contains("/invite#"));
}

#[tokio::test]
async fn the_profile_is_not_used_in_a_folder_marked_as_a_runs() {
    let host = computer();
    let _server = host.server(&[]).await;
    let marked = host.home.root().join("marked");
    write(&marked.join(".multica/daemon_task_context.json"), "{}");
    write(&marked.join("below/file"), "");
    let mut status = host.command(&["auth", "status"]);
    status.current_dir(marked.join("below"));
    assert_fails(&Output::of(status).await, 3, "daemon_task_context.json");
    host.run(&["auth", "status"]).await;
}
