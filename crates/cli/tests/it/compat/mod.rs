//! Multica's commands, flags and JSON, as a script written for it relies on them.
//!
//! Each test runs this binary through a link named `multica`. With `STOCK_MULTICA` set to the path
//! of Multica's own CLI, it then runs that too.

/// Makes a test out of each `async fn(Cli)` named.
macro_rules! with_each_cli {
    ($($script:ident),* $(,)?) => {
        mod each_cli {
            $(#[tokio::test] async fn $script() {
                for program in [None].into_iter().chain(std::env::var_os("STOCK_MULTICA").map(Some)) {
                    super::$script(super::Cli::start(program).await).await
                }
            })*
        }
    };
}

mod agents;
mod autopilots;
mod comments;
mod issues;
mod projects;
mod skills;
mod squads;
mod workspaces;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use muster_api::RunId;
use muster_testkit::{Computer, Output, Service, eventually};
use serde_json::Value;

/// What most objects have.
const STAMPED: &str = "id workspace_id created_at updated_at";

struct Cli {
    program: PathBuf,
    computer: Computer,
    _up: Service,
}

/// A run that waits, so that the CLI under test can act as it. Dropping this lets it end.
struct Loan {
    variables: HashMap<String, String>,
    directory: PathBuf,
}

impl Drop for Loan {
    fn drop(&mut self) {
        _ = std::fs::write(self.directory.join("released"), "");
    }
}

impl Cli {
    async fn start(stock: Option<OsString>) -> Self {
        let ours = env!("CARGO_BIN_EXE_muster");
        let computer = Computer::new(ours);
        computer.add_script("quick", "echo Done.");
        computer.add_script(
            "lender",
            "env -0 > draft; mv draft variables; until [ -e released ]; do sleep 0.05; done",
        );
        computer.add_script("slow", "echo Started.; sleep 600");
        let program = stock.map(PathBuf::from).unwrap_or_else(|| {
            let link = computer.home.root().join("multica");
            std::os::unix::fs::symlink(ours, &link).unwrap();
            link
        });
        let cli = Self { program, _up: computer.up(&[]).await, computer };
        cli.run("workspace list").await;
        cli
    }

    /// `line` is split as a shell would split it.
    async fn try_run(&self, line: &str) -> Output {
        let profile = self.computer.profile();
        let mut command = self.computer.home.command(&self.program);
        command
            .args(shlex::split(line).unwrap())
            .current_dir(self.computer.home.path())
            .env("MULTICA_SERVER_URL", profile.server_url.as_str())
            .env("MULTICA_TOKEN", profile.token.expose())
            .env("MULTICA_WORKSPACE_ID", profile.workspace_id.to_string());
        Output::of(command).await
    }

    async fn run(&self, line: &str) -> String {
        let Output { code, stdout, stderr } = self.try_run(line).await;
        assert_eq!(code, Some(0), "{} {line}\n{stdout}{stderr}", self.program.display());
        stdout
    }

    /// For a command that prints JSON unasked.
    async fn printed(&self, line: &str) -> Value {
        let stdout = self.run(line).await;
        serde_json::from_str(&stdout)
            .unwrap_or_else(|error| panic!("{} {line}: {error}\n{stdout}", self.program.display()))
    }

    /// For a command that prints a table unless it is asked for JSON.
    async fn json(&self, line: &str) -> Value {
        self.printed(&format!("{line} --output json")).await
    }

    async fn fails(&self, line: &str, code: i32) {
        let output = self.try_run(line).await;
        assert_eq!(output.code, Some(code), "{} {line}\n{output:#?}", self.program.display());
    }

    /// The id of what `line` creates.
    async fn make(&self, line: &str) -> String {
        id(&self.json(line).await)
    }

    async fn agent(&self, name: &str, script: &str) -> String {
        let runtime = self.computer.team().runtime(script).await.id;
        self.make(&format!("agent create --name {name} --runtime-id {runtime}")).await
    }

    /// Waits until a run of the script `lender` has handed over its variables.
    async fn borrow(&self, run: RunId) -> Loan {
        eventually("the run to lend its variables", async || {
            let directory = PathBuf::from(self.computer.client().run(run).await.ok()?.work_dir?);
            let listed = std::fs::read_to_string(directory.join("variables")).ok()?;
            let ours = listed
                .split('\0')
                .filter(|pair| pair.starts_with("MU"))
                .filter_map(|pair| pair.split_once('='));
            Some(Loan {
                variables: ours.map(|(name, value)| (name.into(), value.into())).collect(),
                directory,
            })
        })
        .await
    }

    /// The JSON that `line` prints when that run gives it.
    async fn printed_in(&self, run: &Loan, line: &str) -> Value {
        let mut command = self.computer.home.command(&self.program);
        command.args(shlex::split(line).unwrap()).current_dir(self.computer.home.path()).envs(&run.variables);
        let output = Output::of(command).await;
        output.stdout.parse().unwrap_or_else(|_| panic!("{} {line}\n{output:#?}", self.program.display()))
    }

    fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.computer.home.path().join(name);
        std::fs::write(&path, content).unwrap();
        path
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

fn id(object: &Value) -> String {
    text(&object["id"]).to_owned()
}

/// The object has every field that the lists name.
#[track_caller]
fn has(object: &Value, lists: &[&str]) {
    let fields = lists.iter().flat_map(|list| list.split_whitespace());
    let missing: Vec<_> = fields.filter(|field| object.get(field).is_none()).collect();
    assert!(missing.is_empty(), "{missing:?} are missing from {object:#}");
}

/// `actual` equals `expected`, except that its objects may have more fields.
#[track_caller]
fn is(actual: &Value, expected: Value) {
    fn covers(actual: &Value, expected: &Value) -> bool {
        match (actual, expected) {
            (Value::Object(actual), Value::Object(expected)) => {
                expected.iter().all(|(name, field)| actual.get(name).is_some_and(|it| covers(it, field)))
            }
            (Value::Array(actual), Value::Array(expected)) => {
                actual.len() == expected.len()
                    && actual.iter().zip(expected).all(|(it, item)| covers(it, item))
            }
            (Value::Number(actual), Value::Number(expected)) => actual.as_f64() == expected.as_f64(),
            _ => actual == expected,
        }
    }
    assert!(covers(actual, &expected), "expected {expected:#}\nin {actual:#}");
}
