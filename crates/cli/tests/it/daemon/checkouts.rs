//! A local repository that its owner goes on using.

use muster_api::{FailureReason, MessageType};
use muster_testkit::{Remote, Repo};

use crate::flow::{FILES, Shop, WAIT, branch, release, work_dir};

#[tokio::test]
async fn work_starts_from_the_default_branch_as_it_is_now() {
    let shop = Shop::obedient().await;
    shop.repo.commit("Later", &[("price", "5\n")]);
    shop.repo.git(&["checkout", "-b", "experiment"]);
    shop.repo.commit("Try", &[("price", "9\n")]);
    let (key, run) = shop.first_run("cat price").await;
    assert_eq!(run.result.unwrap().output, "5");

    shop.repo.git(&["branch", "--force", "main", "experiment"]);
    let run = shop.follow_up(&key, "git show origin/main:price").await;
    assert_eq!(run.result.unwrap().output, "9");
}

#[tokio::test]
async fn a_branch_that_is_checked_out_is_left_as_it_is() {
    let shop = Shop::obedient().await;
    let (key, _) = shop.first_run("echo 2 > price").await;
    shop.repo.git(&["checkout", &branch(&key)]);
    shop.repo.git(&["config", "receive.denyCurrentBranch", "updateInstead"]);
    let before = shop.repo.snapshot();

    let work = shop.follow_up(&key, "echo 3 > price").await.work.unwrap();
    assert!(!work.published && work.publish_error.unwrap().contains("is checked out"));
    assert_eq!(shop.repo.snapshot(), before);
    assert_eq!(shop.repo.read_at("HEAD", "price"), "2\n");

    let mut checkout = shop.computer.command(&["issue", "checkout", &key]);
    muster_testkit::stdout_of(checkout.current_dir(shop.repo.path())).unwrap();
    assert_eq!(shop.repo.read_at("HEAD", "price"), "3\n");
}

fn commit_on(repo: &Repo, branch: &str, files: &[(&str, &str)]) {
    repo.git(&["checkout", branch]);
    repo.commit("By a person", files);
    repo.git(&["checkout", "main"]);
}

#[tokio::test]
async fn commits_that_people_add_during_a_run_are_merged_or_handed_to_the_agent() {
    let shop = Shop::obedient().await;
    let (key, _) = shop.first_run("echo 2 > price").await;
    let meanwhile = async |number, price: &str, files| {
        shop.team.comment(&key, &format!("$ rm -f .git/released; echo {price} > price; {WAIT}")).await;
        let run = shop.team.run_printing(&key, number, "waiting").await;
        commit_on(&shop.repo, &branch(&key), files);
        release(&run);
        shop.team.completed(&key, number).await.work.unwrap()
    };

    assert!(meanwhile(2, "3", &[("notes", "mine")]).await.published);
    assert_eq!(
        [shop.repo.read_at(&branch(&key), "price"), shop.repo.read_at(&branch(&key), "notes")],
        ["3\n", "mine"]
    );

    let clash = meanwhile(3, "4", &[("price", "5\n")]).await;
    assert!(clash.publish_error.unwrap().contains("someone has added commits"));
    assert_eq!(shop.repo.read_at(&branch(&key), "price"), "5\n");

    let run = shop.follow_up(&key, "grep -c '^[45]' price > price.new; mv price.new price").await;
    assert!(shop.said(&run, MessageType::Prompt).await.ends_with("conflicts to resolve first, in: price"));
    assert_eq!(shop.repo.read_at(&branch(&key), "price"), "2\n");
}

#[tokio::test]
async fn a_deleted_checkout_is_made_again_from_the_branch() {
    let shop = Shop::obedient().await;
    let remote = Remote::with_files(FILES);
    let project = shop.team.project(&remote.url()).await;
    let key = shop.team.assign("$ echo 2 > price", &shop.builder, Some(&project)).await;
    std::fs::remove_dir_all(work_dir(&shop.team.completed(&key, 1).await)).unwrap();
    assert_eq!(shop.follow_up(&key, "cat price").await.result.unwrap().output, "2");

    drop(remote);
    let offline = shop.follow_up(&key, "cat price").await;
    assert!(shop.said(&offline, MessageType::Notice).await.contains("cannot be reached"));
    let key = shop.team.assign("$ true", &shop.builder, Some(&project)).await;
    assert_eq!(shop.team.ended(&key, 1).await.failure_reason, Some(FailureReason::CheckoutFailed));
}

#[tokio::test]
async fn a_run_says_so_when_its_unpushed_branch_is_not_here() {
    let shop = Shop::obedient().await;
    let remote = Remote::with_files(FILES);
    let project = shop.team.project(&remote.url()).await;
    let key = shop.team.assign("$ echo 2 > price", &shop.builder, Some(&project)).await;
    shop.team.completed(&key, 1).await;
    std::fs::remove_dir_all(shop.computer.muster_home().join("workspaces")).unwrap();

    let run = shop.follow_up(&key, "true").await;
    for kind in [MessageType::Notice, MessageType::Prompt] {
        assert!(shop.said(&run, kind).await.contains("starts again from its base"), "{kind}");
    }
}

#[tokio::test]
async fn empty_shallow_and_sha256_repositories_work() {
    let shop = Shop::obedient().await;
    shop.repo.commit("Second", &[]);
    let source = format!("file://{}", shop.repo.location());
    for (name, making, has_commit) in [
        ("empty", &["init", "--initial-branch=trunk"][..], false),
        ("sha256", &["init", "--object-format=sha256"], true),
        ("shallow", &["clone", "--depth=1", &source], true),
    ] {
        let path = shop.repo.path().with_file_name(name).display().to_string();
        shop.repo.git(&[making, &[&path]].concat());
        if has_commit {
            shop.repo.git(&["-C", &path, "commit", "--allow-empty", "-m", "Start"]);
        }
        let key = shop.team.assign("$ true", &shop.builder, Some(&shop.team.project(&path).await)).await;
        assert!(shop.team.completed(&key, 1).await.work.unwrap().is_empty(), "{name}");
        let work = shop.follow_up(&key, "echo 2 > new").await.work.unwrap();
        assert_eq!((work.added_files, work.changed_file_count), (vec!["new".to_owned()], 1), "{name}");
        shop.follow_up(&key, "echo 3 >> new").await;
        assert_eq!(shop.repo.git(&["-C", &path, "show", &format!("{}:new", branch(&key))]), "2\n3", "{name}");
    }
}
