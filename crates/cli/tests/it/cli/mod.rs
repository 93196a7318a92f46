//! The command line, used as a person or a script would.

mod handover;
mod issues;
mod offline;
mod setup;
mod start;
mod terminal;
mod watch;

use std::process::Stdio;

use muster_testkit::{Computer, Output};
use serde_json::Value;

fn computer() -> Computer {
    Computer::new(env!("CARGO_BIN_EXE_muster"))
}

/// For a command whose default output must be JSON.
async fn json(computer: &Computer, arguments: &[&str]) -> Value {
    serde_json::from_str(&computer.run(arguments).await).unwrap()
}

/// What a person sees of a command, stderr included, in a terminal of 80 columns.
pub async fn on_screen(computer: &Computer, arguments: &[&str]) -> String {
    let mut terminal = computer.home.command("python3");
    terminal.args([
        "-c",
        "import pty, sys; pty.spawn(sys.argv[1:])",
        "sh",
        "-c",
        r#"stty cols 80 rows 24; "$0" "$@""#,
    ]);
    terminal.arg(env!("CARGO_BIN_EXE_muster")).args(arguments).env("NO_COLOR", "1").stdin(Stdio::null());
    Output::of(terminal).await.stdout.replace("\r\n", "\n")
}

#[track_caller]
pub fn assert_fails(output: &Output, code: i32, words: &str) {
    assert_eq!((output.code, output.stdout.as_str()), (Some(code), ""), "{output:#?}");
    assert_has(&output.stderr, words);
}

#[track_caller]
pub fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}
