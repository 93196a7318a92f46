//! A real CLI in a throw-away home, driven as the daemon would but with no sandbox.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Mutex;

use muster_api::{FailureReason, MessageType, ModelUsage, Step, Tokens};
use muster_drivers::{Brief, Cli, Ending, Event, Pipes, Resume, Survey, Task};
use muster_testkit::{AgentCli, DEADLINE, Home, Model, Repo};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::Child;
use tokio_util::sync::CancellationToken;

pub struct Bench {
    pub cli: AgentCli,
    pub row: &'static Cli,
    pub model: Model,
    pub home: Home,
    pub repo: Repo,
    pub stop: CancellationToken,
    scratch: PathBuf,
}

#[derive(Debug)]
pub struct Turn {
    pub ending: Ending,
    pub session: String,
    pub steps: Vec<Step>,
    pub usage: Vec<ModelUsage>,
}

/// Ends its process group when dropped.
struct Started(Child, Pid);

impl Bench {
    pub fn new(cli: AgentCli) -> Self {
        let mut bench = Self::unconfigured(cli);
        bench.home.point_at(cli, bench.model.url());
        bench
    }

    pub fn unconfigured(cli: AgentCli) -> Self {
        let home = Home::new();
        home.install_unconfigured(cli);
        Self {
            cli,
            row: Cli::named(cli.name()).unwrap(),
            model: Model::start(),
            repo: Repo::with_files(&[("README.md", "A shop.\n")]),
            stop: CancellationToken::new(),
            scratch: home.root().join("tmp"),
            home,
        }
    }

    pub fn task<'a>(&'a self, prompt: &'a str) -> Task<'a> {
        Task {
            instructions: "You are the first-role.",
            prompt,
            ..Task::new(self.row, self.repo.path(), &self.scratch)
        }
    }

    pub async fn play(&self, task: Task<'_>) -> Turn {
        let brief = Brief::new(self.row, task.directory, task.instructions, task.custom_args);
        let task = Task { instructions: &brief.instructions, custom_args: &brief.custom_args, ..task };
        let (mut process, events) = (self.start(&task), Mutex::new(Vec::new()));
        let record = |event| events.lock().unwrap().push(event);
        let ending =
            tokio::time::timeout(DEADLINE, task.converse(process.pipes(), &record, &self.stop)).await;

        let ending = ending.unwrap_or_else(|_| panic!("{:?} hangs after {events:?}", self.cli));
        let mut turn = Turn { ending, session: String::new(), steps: Vec::new(), usage: Vec::new() };
        for event in events.into_inner().unwrap() {
            match event {
                Event::Session(id) => turn.session = id,
                Event::Step(step) => turn.steps.push(step),
                Event::Usage(usage) => turn.usage = usage,
                Event::Activity | Event::Heard(_) | Event::Unheard(_) => {}
            }
        }
        println!("{:?}: {turn:?}", self.cli);
        turn
    }

    pub async fn survey(&self) -> Survey {
        let task = self.task("");
        tokio::time::timeout(DEADLINE, task.survey(self.start(&task).pipes())).await.unwrap().unwrap()
    }

    fn start(&self, task: &Task<'_>) -> Started {
        let launch = task.launch().unwrap();
        let mut command = tokio::process::Command::from(self.home.command(self.row.command));
        command.args(launch.args).args(self.cli.custom_args()).envs(launch.env).current_dir(task.directory);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let child = command.spawn().unwrap();
        let group = Pid::from_raw(child.id().unwrap().cast_signed()).unwrap();
        Started(child, group)
    }

    #[track_caller]
    pub fn assert_spent(&self, turn: &Turn, replies: usize) {
        let tokens: Vec<Tokens> = turn.usage.iter().map(|row| row.tokens).collect();
        assert_eq!(tokens, self.cli.reported_tokens(replies).as_slice());
        for row in &turn.usage {
            // Copilot does not say which model it uses.
            let is_named = row.model.contains(self.model.turns().pop().unwrap().model());
            assert_eq!(is_named, self.cli != AgentCli::Copilot, "{row:?}");
            assert_eq!(
                row.cost_usd_ticks.map(|cost| cost > 0),
                (self.cli == AgentCli::Claude).then_some(true)
            );
        }
    }
}

impl Started {
    fn pipes(&mut self) -> Pipes<'_> {
        Pipes {
            stdin: Box::new(self.0.stdin.take().unwrap()),
            stdout: Box::new(self.0.stdout.take().unwrap()),
            stderr: Box::new(self.0.stderr.take().unwrap()),
            exit: Box::pin(self.0.wait()),
        }
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let _ = kill_process_group(self.1, Signal::KILL);
    }
}

impl Turn {
    pub fn resumed(&self) -> Resume<'_> {
        Resume {
            session_id: &self.session,
            instructions_changed_since_start: false,
            instructions_changed_since_last_turn: false,
        }
    }

    #[track_caller]
    pub fn failure(&self) -> FailureReason {
        let Ending::Failed(fault) = &self.ending else { panic!("{:?}", self.ending) };
        assert!(!fault.detail.is_empty());
        fault.reason
    }

    #[track_caller]
    pub fn assert_said(&self, summary: &str) {
        assert_eq!(self.ending, Ending::Completed { summary: summary.to_owned() });
    }

    pub fn steps_of(&self, kind: MessageType) -> Vec<&Step> {
        self.steps.iter().filter(|step| step.kind == kind).collect()
    }
}
