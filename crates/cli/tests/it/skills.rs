//! Skills from the command line to the run.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use axum::http::HeaderMap;
use muster_api::{GivenSkill, ImportOutcome, MachineSkill, Skill};
use muster_testkit::{AgentCli, Computer, MCP_KEY, Model, Repo, Step, write, write_executable};
use serde_json::{Value, json};

use crate::flow::{MUSTER, Shop};

const DESCRIPTION: &str = "Use when: a price must be rounded the Ledger way";
const TABLE: &[u8] = b"\x89\0\xff\r\n";

/// As an editor on Windows might leave it, with front matter that is not YAML.
fn saved_skill(parent: &Path) -> PathBuf {
    let folder = parent.join("rounding");
    let text =
        format!("\u{feff}---\r\nname: rounding\r\ndescription: {DESCRIPTION}\r\n---\r\nRun bin/round.\r\n");
    write(&folder.join("skill.md"), &text);
    write_executable(&folder.join("bin/round"), "#!/bin/sh\necho rounded half up\n");
    fs::write(folder.join(".table"), TABLE).unwrap();
    folder
}

async fn import(muster: &Computer) -> Skill {
    let folder = saved_skill(&muster.home.path());
    muster
        .json::<ImportOutcome>(&["skill", "import", "--file", folder.to_str().unwrap()])
        .await
        .skill
        .unwrap()
}

#[tokio::test]
async fn the_commands_keep_a_skill_from_import_to_deletion() {
    let shop = Shop::with_script("true").await;
    let (muster, folder) = (&shop.computer, shop.computer.home.path().join("rounding"));
    assert_eq!(import(muster).await.summary.description, DESCRIPTION);
    let again = muster.try_run(&["skill", "import", "--file", folder.to_str().unwrap()]).await;
    let printed: Value = serde_json::from_str(&again.stdout).unwrap();
    assert_eq!((again.code, printed["status"].as_str()), (Some(1), Some("conflict")));

    muster.run(&["skill", "files", "upsert", "rounding", "--path", "notes", "--content", "a\\nb\n"]).await;
    assert_eq!(
        muster.run(&["skill", "diff", "rounding"]).await.trim_end(),
        "notes (added)\n@@ -0,0 +1 @@\n+a\\nb"
    );
    muster.run(&["skill", "files", "delete", "rounding", "bin/round"]).await;
    let restored: Skill = muster.json(&["skill", "rollback", "rounding", "--to", "1"]).await;
    assert_eq!(Vec::from_iter(restored.files.iter().map(|file| &*file.path)), [".table", "bin/round"]);
    assert!(muster.run(&["skill", "versions", "rounding"]).await.contains("rolled back to 1"));
    assert_eq!(muster.try_run(&["skill", "refresh", "rounding"]).await.code, Some(5));

    muster.run(&["agent", "skills", "set", "Builder", "--skill-ids", "rounding"]).await;
    let unconfirmed = muster.try_run(&["skill", "delete", "rounding"]).await;
    assert!(unconfirmed.code == Some(1) && unconfirmed.stderr.contains("used by Builder"), "{unconfirmed:?}");
    let deleted = muster.try_run(&["skill", "delete", "rounding", "--yes"]).await;
    assert_eq!(deleted.stderr, "Deleted rounding, and took it from Builder.\n");
}

#[tokio::test]
async fn a_machine_gives_a_copy_of_its_owners_skills_and_of_nothing_else() {
    let computer = Computer::new(MUSTER);
    computer.add_script("builder", "true");
    let home = computer.home.path();
    let folder = saved_skill(&home.join(".agents/skills"));
    fs::create_dir_all(home.join(".claude/skills")).unwrap();
    symlink(&folder, home.join(".claude/skills/rounding")).unwrap();
    write(&home.join("private/SKILL.md"), "Not in a skills folder.");
    let shop = Shop::open(computer, "builder", &[]).await;
    let (muster, machine) = (&shop.computer, shop.team.client.machines().await.unwrap()[0].id.to_string());

    let found: Vec<MachineSkill> = muster.json(&["skill", "on-machine", &machine]).await;
    let path = "~/.agents/skills/rounding".to_owned();
    assert_eq!(found, [MachineSkill { path, name: "rounding".into(), description: DESCRIPTION.into() }]);
    let copy =
        async |skill| muster.try_run(&["skill", "import", "--machine", &machine, "--skill", skill]).await;
    let copied: ImportOutcome = serde_json::from_str(&copy("rounding").await.stdout).unwrap();
    assert_eq!(Vec::from_iter(copied.skill.unwrap().files.iter().map(|file| file.executable)), [false, true]);

    assert!(copy("~/private").await.stderr.contains("has no skill at ~/private"));
    symlink(home.join("private/SKILL.md"), folder.join("more")).unwrap();
    assert!(copy("rounding").await.stderr.contains("more is a link"));
}

#[tokio::test]
async fn an_import_has_none_of_the_operators_git_settings() {
    let (sender, mut requests) = tokio::sync::mpsc::unbounded_channel();
    let record = move |headers: HeaderMap| async move { sender.send(headers).unwrap() };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let host = listener.local_addr().unwrap().to_string();
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(record)).into_future());

    let mut muster = Computer::new(MUSTER);
    write(&muster.home.path().join(".gitconfig"), "[http]\nextraHeader = X-Operator: from the file\n");
    muster.home.set_env("GIT_CONFIG_PARAMETERS", "'http.extraHeader=X-Operator: from the environment'");
    let _up = muster.up(&["--allow-skill-host", &host]).await;
    muster.try_run(&["skill", "import", "--url", &format!("http://{host}/kit.git")]).await;

    let requests = Vec::from_iter(std::iter::from_fn(|| requests.try_recv().ok()));
    assert!(requests.iter().any(|headers| headers["user-agent"].as_bytes().starts_with(b"git/")));
    assert!(requests.iter().all(|headers| !headers.contains_key("x-operator")));
}

#[tokio::test]
async fn a_run_has_the_current_files_and_no_leftovers() {
    let shop = Shop::with_script("true").await;
    let (muster, team) = (&shop.computer, &shop.team);
    let id = import(muster).await.summary.id;
    muster.run(&["agent", "skills", "add", "Builder", "--skill-ids", "rounding"]).await;
    let issue = shop.assign("Round").await;
    let given = team.completed(&issue, 1).await.given.unwrap();
    let folder = Path::new(&given.skill_paths[0]);
    assert_eq!(given.skills, [GivenSkill { id, name: "rounding".into(), version: 1 }]);
    assert_eq!(fs::read(folder.join(".table")).unwrap(), TABLE);
    let is_executable = |path| folder.join(path).metadata().unwrap().permissions().mode() & 0o100 != 0;
    assert_eq!([".table", "bin/round"].map(is_executable), [false, true]);

    muster.run(&["skill", "files", "delete", "rounding", ".table"]).await;
    team.comment(&issue, "Again").await;
    assert_eq!(team.completed(&issue, 2).await.given.unwrap().skills[0].version, 2);
    assert_eq!([".table", "bin/round"].map(|path| folder.join(path).exists()), [false, true]);

    muster.run(&["agent", "skills", "disable", "Builder", "rounding"]).await;
    team.comment(&issue, "Once more").await;
    assert_eq!(team.completed(&issue, 3).await.given.unwrap().skills, []);
    assert!(!folder.exists());
}

#[tokio::test]
async fn one_skill_and_one_mcp_server_reach_three_real_clis() {
    let clis = [AgentCli::Claude, AgentCli::Codex, AgentCli::OpenCode].map(|cli| (cli, Model::start()));
    let (mut muster, shelf) = (Computer::new(MUSTER), Model::start());
    clis.iter().for_each(|(cli, model)| muster.home.install(*cli, model));
    let _up = muster.up(&[]).await;
    let team = muster.team();
    let own = "---\nname: rounding\ndescription: The repository's own rounding\n---\nRound down.\n";
    let repo = Repo::with_files(&[
        (".agents/skills/rounding/SKILL.md", own),
        (".claude/skills/rounding/SKILL.md", own),
    ]);
    let project = team.project(repo.location()).await;

    let skill = import(&muster).await.summary;
    let server = json!({ "name": "shelf", "config": { "url": shelf.mcp_url("stock"), "headers": { MCP_KEY: "shelf-key-1" } } });
    let server = team
        .client
        .create_mcp_server(skill.workspace_id, &serde_json::from_value(server).unwrap())
        .await
        .unwrap();

    for (cli, model) in &clis {
        let agent = team.agent(cli.name(), cli.name()).await;
        team.client.add_agent_skills(agent.id, vec![skill.id]).await.unwrap();
        team.client.attach_mcp_server(agent.id, server.id).await.unwrap();
        let stock = if *cli == AgentCli::Codex { "mcp__shelf__stock" } else { "stock" };
        let status = "echo \"status: [$(git status --porcelain --ignored)]\"";
        model.script("Price it", [Step::tool(stock, json!({})), Step::shell(status), Step::say("Priced.")]);
        let issue = team.assign(&format!("Price it with {cli:?}"), &agent, Some(&project)).await;
        let run = team.completed(&issue, 1).await;

        let request = model.turns().pop().unwrap();
        for text in [
            DESCRIPTION,
            "rounding-2",
            "The repository's own rounding",
            "stock saw shelf-key-1",
            "status: []",
        ] {
            assert!(request.contains(text), "{cli:?}'s model was not sent {text:?}");
        }
        assert_eq!(run.work.unwrap().changed_file_count, 0, "{cli:?}");

        let script = format!("{}/bin/round", run.given.unwrap().skill_paths[0]);
        model.script("Round it", [Step::shell(script), Step::say("Rounded.")]);
        team.comment(&issue, "Round it").await;
        team.completed(&issue, 2).await;
        assert!(model.turns().pop().unwrap().contains("rounded half up"), "{cli:?}");
    }
}
