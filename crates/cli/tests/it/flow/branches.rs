//! Where a run's work goes, and how people get it.

use futures_util::TryStreamExt;
use muster_api::{FailureReason, LeftOutReason, OutputQuery, Project, Publish, UpdateProject};
use muster_testkit::{Output, Remote, Repo};

use super::{FILES, Shop, branch, work_dir};

async fn change(shop: &Shop, project: &Project, changes: UpdateProject) {
    shop.team.client.update_project(project.id, &changes).await.unwrap();
}

async fn set_up_with(shop: &Shop, command: &str) {
    let changes = UpdateProject { setup_command: Some(Some(command.into())), ..Default::default() };
    change(shop, &shop.project, changes).await;
}

#[tokio::test]
async fn the_final_commit_leaves_out_secrets_and_caches() {
    let script = "mkdir -p node_modules/left-pad src/__pycache__
        echo cached > node_modules/left-pad/index.js; echo cached > src/__pycache__/tax.pyc
        echo KEY=hunter2 > .env; echo 'rate = 0.2' > src/tax.py; echo 2 > price";
    let shop = Shop::with_script(script).await;
    let key = shop.assign("Add tax").await;
    let run = shop.team.completed(&key, 1).await;

    assert_eq!(shop.repo.files_at(&branch(&key)), ["README.md", "price", "src/tax.py"]);
    assert!(work_dir(&run).join(".env").exists());
    let work = run.work.unwrap();
    assert_eq!(work.added_files, ["src/tax.py"]);
    let reason = |path| work.left_out.iter().find(|file| file.path.starts_with(path)).map(|file| file.reason);
    assert_eq!(reason(".env"), Some(LeftOutReason::Secret));
    assert_eq!(reason("node_modules"), Some(LeftOutReason::Cache));
}

#[tokio::test]
async fn the_set_up_command_runs_once_per_checkout_before_the_agent() {
    let shop = Shop::with_script("cp .git/set-ups seen").await;
    set_up_with(&shop, "echo ready >> .git/set-ups").await;
    let key = shop.assign("Change the price").await;
    shop.team.completed(&key, 1).await;
    shop.team.comment(&key, "Once more.").await;
    shop.team.completed(&key, 2).await;
    assert_eq!(shop.repo.read_at(&branch(&key), "seen"), "ready\n");
}

#[tokio::test]
async fn a_set_up_that_fails_is_shown_and_tried_again() {
    let shop = Shop::with_script("cp .git/set-up seen").await;
    set_up_with(&shop, "(echo 'No such package.'; seq -f 'Try --flag-%g, or another.' 150) >&2; exit 1")
        .await;
    let key = shop.assign("Change the price").await;
    let run = shop.team.ended(&key, 1).await;
    assert_eq!(run.failure_reason, Some(FailureReason::SetupFailed));
    let error = run.error.as_ref().unwrap();
    assert!(
        error.contains("No such package.") && error.contains("--flag-150") && error.len() < 500,
        "{error}"
    );
    assert!(format!("{:?}", shop.team.steps(&run).await).contains("--flag-75"));

    set_up_with(&shop, "echo ready > .git/set-up").await;
    shop.computer.run(&["issue", "rerun", &key]).await;
    shop.team.completed(&key, 2).await;
    assert_eq!(shop.repo.read_at(&branch(&key), "seen"), "ready\n");
}

#[tokio::test]
async fn linking_shows_the_default_branch_or_the_error() {
    let shop = Shop::with_script("true").await;
    assert_eq!(shop.project.resources[0].resource_ref.default_branch_hint.as_deref(), Some("main"));

    let not_a_repository = shop.computer.home.path().display().to_string();
    let output =
        shop.computer.try_run(&["project", "create", "--title", "Lost", "--repo", &not_a_repository]).await;
    assert_eq!(output.code, Some(5), "{output:?}");
    assert!(output.stderr.contains("git repository"), "{output:?}");
}

#[tokio::test]
async fn a_remote_gets_the_branch_only_when_a_person_pushes_it() {
    let (shop, remote) = (Shop::with_script("echo 2 > price").await, Remote::with_files(FILES));
    let project = shop.team.project(&remote.url()).await;
    let key = shop.team.assign("Change the price", &shop.builder, Some(&project)).await;
    assert!(!shop.team.completed(&key, 1).await.work.unwrap().published);

    let clone = Repo::clone_of(&remote.url());
    let mut checkout = shop.computer.command(&["issue", "checkout", &key]);
    checkout.current_dir(clone.path());
    let output = Output::of(checkout).await;
    assert_eq!(output.code, Some(0), "{output:?}");
    assert_eq!(clone.git(&["branch", "--show-current"]), branch(&key));
    assert_eq!(std::fs::read_to_string(clone.path().join("price")).unwrap(), "2\n");
    assert_eq!(remote.bare.branches(), ["main"]);

    shop.computer.run(&["issue", "push", &key]).await;
    assert_eq!(remote.bare.read_at(&branch(&key), "price"), "2\n");
    assert_eq!(remote.bare.read_at("main", "price"), "1\n");
}

#[tokio::test]
async fn publishing_after_each_run_takes_in_what_people_pushed() {
    let (shop, remote) = (Shop::with_script("cat price >> seen").await, Remote::with_files(FILES));
    let project = shop.team.project(&remote.url()).await;
    change(&shop, &project, UpdateProject { publish: Some(Publish::AfterRun), ..Default::default() }).await;
    let key = shop.team.assign("Note the price", &shop.builder, Some(&project)).await;
    assert!(shop.team.completed(&key, 1).await.work.unwrap().published);

    let clone = Repo::clone_of(&remote.url());
    clone.git(&["switch", &branch(&key)]);
    clone.commit("Raise the price", &[("price", "5\n")]);
    clone.git(&["push"]);
    shop.team.comment(&key, "I have raised it.").await;
    shop.team.completed(&key, 2).await;
    assert_eq!(remote.bare.read_at(&branch(&key), "seen"), "1\n5\n");
}

#[tokio::test]
async fn a_branch_of_the_same_name_that_is_not_ours_is_left_alone() {
    let shop = Shop::with_script("echo 2 > price").await;
    let prefix = shop.team.client.workspaces().await.unwrap().remove(0).issue_prefix;
    let taken = branch(&format!("{prefix}-1"));
    shop.repo.git(&["branch", &taken]);

    let run = shop.team.completed(&shop.assign("Change the price").await, 1).await;
    assert_eq!(shop.repo.read_at(&taken, "price"), "1\n");
    assert_eq!(shop.repo.read_at(&run.branch_name.unwrap(), "price"), "2\n");
}

#[tokio::test]
async fn files_made_without_a_repository_can_be_downloaded() {
    // More than one chunk of the relay.
    let shop = Shop::with_script("mkdir report; seq 100000 > 'report/all prices.txt'").await;
    let key = shop.team.assign("List the prices", &shop.builder, None).await;
    let run = shop.team.completed(&key, 1).await;
    assert_eq!(run.branch_name, None);

    let [file] = &run.work.unwrap().outputs[..] else { panic!("expected one file") };
    assert_eq!(file.path, "report/all prices.txt");
    let download = shop.team.client.output(run.id, &OutputQuery { path: file.path.clone() }).await.unwrap();
    let bytes = download.try_collect::<Vec<_>>().await.unwrap().concat();
    assert!(bytes == (1..=100_000).map(|n| format!("{n}\n")).collect::<String>().as_bytes());
}
