//! The command line, used as a person or a script would.

mod handover;
mod issues;
mod offline;
mod setup;
mod start;
mod watch;

use muster_testkit::{Computer, Output};
use serde_json::Value;

fn computer() -> Computer {
    Computer::new(env!("CARGO_BIN_EXE_muster"))
}

/// For a command whose default output must be JSON.
async fn json(computer: &Computer, arguments: &[&str]) -> Value {
    serde_json::from_str(&computer.run(arguments).await).unwrap()
}

#[track_caller]
fn assert_fails(output: &Output, code: i32, words: &str) {
    assert_eq!((output.code, output.stdout.as_str()), (Some(code), ""), "{output:#?}");
    assert_has(&output.stderr, words);
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}
