//! What `muster sandbox run` takes for a checkout.

use muster_testkit::Output;

use super::{Desk, is_denied, works};

#[tokio::test]
async fn a_trial_commits_from_a_subdirectory_of_its_repository() {
    let desk = Desk::new();
    works(desk.outside("git init -q && mkdir src").await);
    let script = "git commit -q --allow-empty -m x && git log -1 --format=%an && git rev-parse --show-prefix";
    for flags in [&[][..], &["--strict"]] {
        let mut command =
            desk.computer.command(&[&["sandbox", "run"], flags, &["--", "sh", "-c", script]].concat());
        command.current_dir(desk.path("shop/src"));
        assert_eq!(works(Output::of(command).await), "Muster sandbox\nsrc/\n");
    }
}

#[tokio::test]
async fn a_home_that_is_a_repository_stays_closed() {
    let desk = Desk::new();
    desk.put("notes", "mine");
    works(desk.outside("git init -q $REAL").await);
    works(desk.inside("cat README.md").await);
    assert!(is_denied(&desk.inside("cat $REAL/notes").await));
}
