//! Getting a run's work: `checkout`, `push` and `download`.

use std::fs;

use muster_testkit::{Output, Remote, Repo, write};

use super::watch::with_builder;
use super::{assert_fails, assert_has};

const BRANCH: &str = "agent/builder/aa-1";

#[tokio::test]
async fn checkout_never_loses_local_work() {
    let (computer, _up) = with_builder("echo more >> log.txt").await;
    let (team, remote) = (computer.team(), Remote::with_files(&[("log.txt", "start\n")]));
    let clone = Repo::clone_of(&remote.url());
    // The agent starts from a commit that the clone has yet to fetch.
    let teammate = Repo::clone_of(&remote.url());
    teammate.commit("Later", &[("later.txt", "later\n")]);
    teammate.git(&["push"]);
    computer.run(&["project", "create", "--title", "Shop", "--repo", &remote.url()]).await;
    computer.run(&["issue", "create", "--title", "Log", "--project", "shop", "--assignee", "builder"]).await;
    team.completed("AA-1", 1).await;

    let checkout = async || {
        let mut command = computer.command(&["issue", "checkout", "AA-1"]);
        command.current_dir(clone.path());
        Output::of(command).await
    };
    let log = || fs::read_to_string(clone.path().join("log.txt")).unwrap();
    let run_again = async |number| {
        computer.run(&["issue", "rerun", "AA-1"]).await;
        team.completed("AA-1", number).await
    };

    write(&clone.path().join("log.txt"), "uncommitted\n");
    assert_fails(&checkout().await, 1, "log.txt");
    assert_eq!(log(), "uncommitted\n");
    clone.git(&["restore", "."]);
    assert_has(&checkout().await.stderr, "Switched to agent/builder/aa-1");
    assert_eq!((clone.git(&["branch", "--show-current"]), log()), (BRANCH.into(), "start\nmore\n".into()));

    run_again(2).await;
    assert_eq!(checkout().await.code, Some(0));
    assert_eq!(log(), "start\nmore\nmore\n");

    clone.commit("Mine", &[("mine.txt", "mine\n")]);
    let mine = clone.git(&["rev-parse", "HEAD"]);
    assert_eq!(checkout().await.code, Some(0));
    run_again(3).await;
    assert_fails(&checkout().await, 1, "git merge");
    assert_eq!(clone.git(&["rev-parse", BRANCH]), mine);

    assert_eq!(remote.bare.branches(), ["main"]);
    assert_has(&computer.run(&["issue", "push", "AA-1"]).await, BRANCH);
    assert_eq!(remote.bare.read_at(BRANCH, "log.txt"), "start\nmore\nmore\nmore\n");
}

#[tokio::test]
async fn download_replaces_nothing_unasked_and_stays_in_its_directory() {
    let (computer, _up) = with_builder("mkdir data; echo rows > data/table.csv; echo text > report.md").await;
    computer.run(&["issue", "create", "--title", "Report", "--assignee", "builder"]).await;
    computer.team().completed("AA-1", 1).await;
    let (home, download) = (computer.home.path(), ["issue", "download", "AA-1"]);
    let read = |path| fs::read_to_string(home.join(path)).unwrap();

    assert_eq!(computer.run(&download).await, "AA-1/data/table.csv\nAA-1/report.md\n");
    assert_eq!(read("AA-1/data/table.csv"), "rows\n");
    write(&home.join("AA-1/report.md"), "edited");
    assert_fails(&computer.try_run(&download).await, 1, "--force");
    assert_eq!(read("AA-1/report.md"), "edited");
    computer.run(&[&download[..], &["--force"]].concat()).await;
    assert_eq!(read("AA-1/report.md"), "text\n");

    for directory in ["linked", "outside"] {
        fs::create_dir(home.join(directory)).unwrap();
    }
    std::os::unix::fs::symlink("../outside", home.join("linked/data")).unwrap();
    assert_fails(&computer.try_run(&[&download[..], &["-o", "linked"]].concat()).await, 1, "cannot save");
    assert_eq!(fs::read_dir(home.join("outside")).unwrap().count(), 0);
}
