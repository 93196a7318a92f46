//! Starting runs and following them.

use muster_testkit::{Computer, Service};

use super::{assert_has, computer, json};

/// `muster up` with the agent Builder, who runs `script`. Issues are `AA-1` and so on.
pub async fn with_builder(script: &str) -> (Computer, Service) {
    let computer = computer();
    computer.add_script("work", script);
    let up = computer.up(&[]).await;
    computer.run(&["workspace", "update", "--issue-prefix", "AA"]).await;
    computer.run(&["agent", "create", "--name", "Builder", "--runtime", "work"]).await;
    (computer, up)
}

/// The lines up to and including the first that holds `words`.
async fn read_until(watch: &mut Service, words: &str) -> String {
    let mut seen = String::new();
    while !seen.contains(words) {
        seen += &(watch.next_line().await.unwrap_or_else(|| panic!("{words:?} never came:\n{seen}")) + "\n");
    }
    seen
}

#[tokio::test]
async fn watch_waits_for_the_next_run_and_later_replays_it() {
    let (computer, _up) =
        with_builder(r"printf 'Working \033[2J\n\nWrote it.\n'; echo hello > note.txt").await;
    let create = ["issue", "create", "--title", "Note", "--assignee", "builder", "--status", "backlog"];
    let said = computer.try_run(&create).await.stderr;
    assert_has(&said, "Builder starts when AA-1 leaves the backlog");
    assert_has(&said, "/issues/AA-1");

    let mut watch = computer.spawn(&["issue", "watch", "AA-1"]);
    read_until(&mut watch, "No run yet").await;
    computer.run(&["issue", "status", "AA-1", "todo"]).await;
    let live = read_until(&mut watch, "Cost").await;
    assert!(watch.wait().await.success());

    for shown in [live, computer.run(&["issue", "watch", "AA-1"]).await] {
        assert_eq!(shown.matches("Wrote it.").count(), 1, "{shown}");
        for words in ["Builder's run completed", "note.txt (6 bytes)", "unknown"] {
            assert_has(&shown, words);
        }
        assert!(!shown.contains('\u{1b}'), "{shown:?}");
    }
}

#[tokio::test]
async fn watch_fails_with_the_run() {
    let (computer, _up) = with_builder("echo Broken >&2; exit 3").await;
    computer.run(&["issue", "create", "--title", "Fail", "--assignee", "builder"]).await;
    let watch = computer.try_run(&["issue", "watch", "AA-1"]).await;
    assert_eq!(watch.code, Some(1));
    assert_has(&watch.stdout, "Builder's run failed");
    assert_has(&watch.stdout, "Next step");
}

#[tokio::test]
async fn watch_outlives_a_restart_and_repeats_nothing() {
    let script = "if [ -e began ]; then echo Second; else touch began; echo First; fi; sleep 600";
    let (computer, mut up) = with_builder(script).await;
    computer.run(&["issue", "create", "--title", "Slow", "--assignee", "builder"]).await;
    let mut watch = computer.spawn(&["issue", "watch", "AA-1"]);
    read_until(&mut watch, "First").await;

    let port = computer.profile().server_url.port().unwrap().to_string();
    up.stop().await;
    let _up = computer.start(&["up", "--no-open", "--port", &port]).await;
    assert!(!read_until(&mut watch, "Second").await.contains("First"));

    let runs = json(&computer, &["issue", "runs", "AA-1", "--output", "json"]).await;
    let short = &runs[0]["id"].as_str().unwrap()[..8];
    assert_has(&computer.run(&["issue", "run-messages", short, "--issue", "AA-1"]).await, "First");
    computer.run(&["issue", "cancel-task", short, "--issue", "AA-1"]).await;
    read_until(&mut watch, "Builder's run cancelled").await;
    assert_eq!(watch.wait().await.code(), Some(1));
}

#[tokio::test]
async fn an_agent_that_asks_is_told_to_stop_and_the_watcher_to_answer() {
    let (computer, _up) = with_builder("muster ask 'Which colour?'").await;
    computer.run(&["issue", "create", "--title", "Paint", "--assignee", "builder"]).await;
    let watch = computer.try_run(&["issue", "watch", "AA-1"]).await;
    assert_has(&watch.stdout, "End your turn now");
    assert_has(&watch.stderr, "Which colour?");
    assert_has(&watch.stderr, "muster issue comment add AA-1");
}
