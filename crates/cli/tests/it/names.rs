//! What the command line makes of the names that people type, and what it says back.

use muster_api::{SignUp, UserId};
use muster_testkit::{Computer, Output, Service, eventually};
use serde_json::{Value, json};

struct Office {
    computer: Computer,
    _services: [Service; 2],
}

impl Office {
    /// With the agent `Slow` and the issue `MUS-1`.
    async fn open() -> Self {
        let computer = Computer::new(env!("CARGO_BIN_EXE_muster"));
        computer.add_script("noop", "true");
        let server = computer.server(&[]).await;
        let office = Self { _services: [computer.daemon(&["--heartbeat-interval", "1s"]), server], computer };
        office.computer.team().runtime("noop").await;
        office.run("agent create --name Slow --runtime noop").await;
        office.run("issue create --title One").await;
        office
    }

    async fn try_as(&self, token: Option<&str>, line: &str) -> Output {
        let words = shlex::split(line).unwrap();
        let mut command = self.computer.command(&Vec::from_iter(words.iter().map(String::as_str)));
        command.envs(token.map(|token| ("MUSTER_TOKEN", token)));
        Output::of(command).await
    }

    async fn run_as(&self, token: Option<&str>, line: &str) -> Output {
        let output = self.try_as(token, line).await;
        assert_eq!(output.code, Some(0), "{line}: {output:#?}");
        output
    }

    async fn run(&self, line: &str) -> Output {
        self.run_as(None, line).await
    }

    async fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --output JSON")).await.stdout).unwrap()
    }

    async fn refuses(&self, line: &str, words: &str) {
        let output = self.try_as(None, line).await;
        assert!(output.code != Some(0) && output.stderr.contains(words), "{line}: {output:#?}");
    }

    /// A new member's id and token.
    async fn join(&self, name: &str, email: &str) -> (UserId, String) {
        let link = self.run(&format!("workspace member invite {email}")).await.stdout;
        let code = link.trim().split_once("/invite#").unwrap().1.into();
        let form = SignUp { code, name: name.into(), password: "a long enough password".into() };
        let token = self.computer.client().sign_up(&form).await.unwrap().token;
        let id = self.computer.client().with_token(token.clone()).me().await.unwrap().id;
        (id, token.expose().to_owned())
    }
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}

#[tokio::test]
async fn a_former_member_is_shown_and_found_but_given_nothing() {
    let office = Office::open().await;
    let (_, bob) = office.join("Bob Stone", "bob@example.com").await;
    for line in
        ["issue create --title Two", "issue comment add MUS-1 --content Hi", "view create --name V --shared"]
    {
        office.run_as(Some(&bob), line).await;
    }
    office.run("property create --name Reviewer --type Actor").await;
    office.run("issue update MUS-1 --property Reviewer=bob").await;
    office.run("workspace member remove bob@example.com").await;

    for line in [
        "issue comment list MUS-1",
        "issue timeline MUS-1",
        "inbox list",
        "view list",
        "issue property list MUS-1",
        "issue get MUS-2 --output table",
    ] {
        assert_has(&office.run(line).await.stdout, "Bob Stone");
    }
    for filter in ["--creator bob", "--creator bob@example.com", "--property Reviewer=bob"] {
        assert_eq!(office.json(&format!("issue list {filter}")).await["total"], 1, "{filter}");
    }
    assert_has(&office.run("workspace audit --involving bob@example.com").await.stdout, "Bob Stone");
    let (_, ada) = office.join("Ada", "ada@example.com").await;
    office.run_as(Some(&ada), "issue list --creator bob").await;
    let by_address = office.try_as(Some(&ada), "issue list --creator bob@example.com").await;
    assert_has(&by_address.stderr, "no member or agent matches");
    for flag in ["--assignee bob", "--property Reviewer=bob"] {
        office.refuses(&format!("issue update MUS-2 {flag}"), "no member or agent matches").await;
    }
}

#[tokio::test]
async fn losing_access_to_an_agent_is_said_and_so_is_waking_nothing() {
    let office = Office::open().await;
    office.join("Ada", "ada@example.com").await;
    let (_, bob) = office.join("Bob", "bob@example.com").await;
    office.run("agent update Slow --public-to-member bob").await;
    assert_has(&office.run("agent update Slow --public-to-member ada").await.stderr, "Bob can no longer");
    for (flag, count) in [("--add-member bob", 2), ("--remove-member bob", 1), ("--remove-member ada", 0)] {
        let agent = office.json(&format!("agent update Slow {flag}")).await;
        assert_eq!(agent["invocation_targets"].as_array().unwrap().len(), count, "{flag}");
    }
    office.run("agent update Slow --visibility workspace").await;
    office.refuses("agent update Slow --remove-member bob", "every member").await;
    let narrowed = office.run("agent update Slow --visibility private").await.stderr;
    assert!(narrowed.contains("Ada") && narrowed.contains("Bob"), "{narrowed}");

    office.run("issue assign MUS-1 --to Slow --no-start").await;
    let comment = "issue comment add MUS-1 --content Go";
    assert_has(&office.run_as(Some(&bob), comment).await.stderr, "Slow cannot run: it is not shared");
    office.run("agent archive Slow").await;
    assert_has(&office.run(comment).await.stderr, "Slow cannot run: it is archived");
    office.refuses("issue create --title Two --assignee W", "no member or agent matches").await;
    office.refuses("issue create --title Two --assignee slow", "archived").await;
}

#[tokio::test]
async fn a_plain_name_is_kept_as_typed_and_tells_its_bearer() {
    let office = Office::open().await;
    let (_, ada) = office.join("Ada", "ada@example.com").await;
    let add = "issue comment add MUS-1 --content '@Ada look'";
    assert_eq!(office.json(add).await["content"], "@Ada look");
    assert_has(&office.run_as(Some(&ada), "inbox list").await.stdout, "MUS-1");

    let parent = office.computer.team().comment("MUS-1", "Why?").await.id;
    let reply = office.run(&format!("{add} --parent {parent} --output table")).await;
    assert_has(&reply.stdout, &format!("replied to {parent}"));
}

#[tokio::test]
async fn statuses_keywords_and_days_are_taken_as_people_write_them() {
    let office = Office::open().await;
    office.run("status create --name 'In QA' --category In_Review").await;
    assert_eq!(office.json("status update 'in qa' --description Tested").await["description"], "Tested");
    office.run("status delete 'In QA'").await;

    let issue =
        office.json("issue create --title Two --priority High --start-date today --due-date today+7").await;
    let day = |field: &str| issue[field].as_str().unwrap().parse::<jiff::civil::Date>().unwrap();
    assert_eq!((&issue["priority"], (day("due_date") - day("start_date")).get_days()), (&json!("high"), 7));
    office.refuses("issue update MUS-2 --due-date today+x", "today+7").await;
    assert_eq!(office.json("issue update MUS-2 --due-date ''").await["due_date"], Value::Null);
}

#[tokio::test]
async fn no_file_is_replaced_and_no_secret_printed_unasked() {
    let office = Office::open().await;
    let file = office.computer.home.path().join("keep.csv");
    std::fs::write(&file, "mine").unwrap();
    office.refuses("issue export --file keep.csv", "--force").await;
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "mine");
    office.run("issue export --file keep.csv --force").await;
    assert_has(&std::fs::read_to_string(&file).unwrap(), "MUS-1");

    let set = office.json(r#"agent env set Slow --custom-env '{"KEY": "hunter2"}'"#).await;
    assert_eq!(set["custom_env"], json!({"KEY": "****"}));
}

#[tokio::test]
async fn a_profile_can_be_used_as_soon_as_it_is_accepted() {
    let office = Office::open().await;
    office.computer.home.add_program("wrap", "#!/bin/sh\n");
    office.run("runtime profile create --display-name 'House agent' --protocol-family script --command-name wrap").await;
    let create = "agent create --name Housed --runtime wrap";
    office.refuses(create, "muster daemon accept").await;
    eventually("the daemon to hear of the profile", async || {
        office.run("daemon profiles").await.stdout.contains("not accepted").then_some(())
    })
    .await;
    office.run("daemon accept 'House agent' --yes").await;
    office.run(create).await;
    office.run("daemon withdraw 'House agent'").await;
}
