//! Agents and their secrets, through the command line, the server and the daemon.

mod commands;
mod secrets;

use serde_json::Value;

use crate::flow::Shop;

impl Shop {
    /// Runs a command line, split as a shell would, and reads its JSON.
    async fn asked(&self, line: &str) -> Value {
        self.computer.json(&words(line).iter().map(String::as_str).collect::<Vec<_>>()).await
    }

    /// The exit code and the message of a command line that fails.
    async fn refused(&self, line: &str) -> (i32, String) {
        let output = self.computer.try_run(&words(line).iter().map(String::as_str).collect::<Vec<_>>()).await;
        (output.code.unwrap(), output.stderr)
    }
}

fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap()
}
