//! One suite for every driver of an agent CLI: the real program, on the scripted model.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Mutex;

use muster_api::{FailureReason, MessageType, ModelUsage, Step as Said, Tokens};
use muster_drivers::{CLIS, Ending, Event, Pipes, Resume, Task};
use muster_testkit::{AgentCli, DEADLINE, Gate, Home, Model, Repo, Step, eventually, write};
use tokio_util::sync::CancellationToken;

macro_rules! for_each_cli {
    ($($case:ident,)*) => {
        for_each_cli!(claude: Claude, $($case)*);
        for_each_cli!(codex: Codex, $($case)*);
    };
    ($module:ident: $cli:ident, $($case:ident)*) => {
        mod $module {$(
            #[tokio::test]
            async fn $case() {
                super::$case(super::Bench::new(super::AgentCli::$cli)).await;
            }
        )*}
    };
}

for_each_cli! {
    a_turn_gives_its_steps_summary_and_usage,
    a_resumed_turn_counts_only_its_own_usage,
    changed_instructions_reach_a_resumed_conversation,
    a_stop_keeps_the_usage,
    errors_have_their_reasons_and_keep_the_usage,
    an_unreachable_provider_ends_the_turn,
    an_unknown_session_fails_before_the_model_is_asked,
    both_instruction_files_reach_the_model,
    the_repository_starts_no_hook_or_server,
    commands_keep_the_path,
    a_large_prompt_arrives_whole,
}

struct Bench {
    cli: AgentCli,
    model: Model,
    home: Home,
    repo: Repo,
    scratch: PathBuf,
    events: Mutex<Vec<Event>>,
    stop: CancellationToken,
}

struct Turn {
    ending: Ending,
    session: String,
    steps: Vec<Said>,
    usage: Vec<ModelUsage>,
}

impl Bench {
    fn new(cli: AgentCli) -> Self {
        let (model, mut home) = (Model::start(), Home::new());
        home.install(cli, &model);
        let repo = Repo::with_files(&[("README.md", "A shop.\n")]);
        let scratch = home.root().join("tmp");
        Self { cli, model, home, repo, scratch, events: Mutex::default(), stop: CancellationToken::new() }
    }

    fn task<'a>(&'a self, prompt: &'a str) -> Task<'a> {
        Task {
            provider: self.cli.name(),
            instructions: "You are the first-role.",
            prompt,
            resume: None,
            model: None,
            effort: None,
            directory: self.repo.path(),
            scratch: &self.scratch,
        }
    }

    async fn play(&self, task: Task<'_>) -> Turn {
        let driver = CLIS.iter().find(|cli| cli.provider == self.cli.name()).unwrap().driver;
        let launch = driver.launch(&task).unwrap();
        let mut command = tokio::process::Command::from(self.home.command(self.cli.name()));
        command.args(launch.args).envs(launch.env).current_dir(task.directory).kill_on_drop(true);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let pipes = Pipes {
            stdin: Box::new(child.stdin.take().unwrap()),
            stdout: Box::new(child.stdout.take().unwrap()),
            stderr: Box::new(child.stderr.take().unwrap()),
            exit: Box::pin(child.wait()),
        };
        let record = |event| self.events.lock().unwrap().push(event);
        let ending = tokio::time::timeout(DEADLINE, driver.converse(&task, pipes, &record, &self.stop)).await;

        let mut turn =
            Turn { ending: ending.unwrap(), session: String::new(), steps: Vec::new(), usage: Vec::new() };
        for event in self.events.lock().unwrap().drain(..) {
            match event {
                Event::Session(id) => turn.session = id,
                Event::Step(step) => turn.steps.push(step),
                Event::Usage(usage) => turn.usage = usage,
                Event::Activity => {}
            }
        }
        turn
    }

    #[track_caller]
    fn assert_spent(&self, turn: &Turn, replies: usize) {
        let tokens: Vec<Tokens> = turn.usage.iter().map(|row| row.tokens).collect();
        assert_eq!(tokens, [self.cli.tokens(replies)]);
        assert_eq!(turn.usage[0].model, self.model.turns()[0].model());
        assert_eq!(turn.usage[0].cost_usd_ticks > Some(0), self.cli == AgentCli::Claude);
    }
}

impl Turn {
    fn resumed(&self) -> Resume<'_> {
        Resume {
            session_id: &self.session,
            instructions_changed_since_start: false,
            instructions_changed_since_last_turn: false,
        }
    }

    #[track_caller]
    fn failure(&self) -> FailureReason {
        let Ending::Failed(fault) = &self.ending else { panic!("{:?}", self.ending) };
        assert!(!fault.detail.is_empty());
        fault.reason
    }

    fn outputs(&self) -> String {
        self.steps.iter().filter_map(|step| step.output.as_deref()).collect()
    }
}

async fn a_turn_gives_its_steps_summary_and_usage(bench: Bench) {
    use MessageType::*;
    let script = [
        Step::think("First look."),
        Step::say("Looking."),
        Step::shell("cat README.md"),
        Step::shell("echo oops >&2; exit 3"),
        Step::say("All done."),
    ];
    bench.model.script("Fix it", script);
    let turn = bench.play(Task { model: Some("chosen-model"), ..bench.task("Fix it") }).await;

    assert_eq!(turn.ending, Ending::Completed { summary: "All done.".into() });
    let kinds: Vec<_> = turn.steps.iter().map(|step| step.kind).collect();
    assert_eq!(kinds, [Thinking, Text, ToolUse, ToolResult, ToolUse, ToolResult, Text]);
    assert_eq!(turn.steps[2].headline().unwrap(), "$ cat README.md");
    assert_eq!(turn.steps[2].call_id, turn.steps[3].call_id);
    assert_eq!((turn.steps[3].is_error, turn.steps[5].is_error), (false, true));
    assert!(turn.outputs().contains("A shop.") && turn.outputs().contains("oops"));
    bench.assert_spent(&turn, 3);
    let request = &bench.model.turns()[0];
    assert_eq!((request.count("You are the first-role."), request.model()), (1, "chosen-model"));
}

async fn a_resumed_turn_counts_only_its_own_usage(bench: Bench) {
    bench.model.script("Fix it", [Step::shell("true"), Step::say("Fixed.")]);
    bench.model.script("Once more", [Step::say("Again.")]);
    let first = bench.play(bench.task("Fix it")).await;
    let second = bench.play(Task { resume: Some(first.resumed()), ..bench.task("Once more") }).await;

    assert_eq!(second.ending, Ending::Completed { summary: "Again.".into() });
    assert_eq!(second.session, first.session);
    bench.assert_spent(&second, 1);
    assert_eq!(second.usage[0].cost_usd_ticks.map(|one| 2 * one), first.usage[0].cost_usd_ticks);
    let last = bench.model.turns().pop().unwrap();
    assert_eq!((last.count("Fixed."), last.count("You are the first-role.")), (1, 1));
}

async fn changed_instructions_reach_a_resumed_conversation(bench: Bench) {
    bench.model.script("", [Step::say("Yes.")]);
    let first = bench.play(bench.task("Fix it")).await;
    for is_news in [true, false] {
        let resume = Resume {
            instructions_changed_since_start: true,
            instructions_changed_since_last_turn: is_news,
            ..first.resumed()
        };
        bench
            .play(Task { instructions: "Now the second-role.", resume: Some(resume), ..bench.task("Go on") })
            .await;
        assert_eq!(bench.model.turns().pop().unwrap().count("Now the second-role."), 1);
    }
    assert_eq!(bench.model.turns().len(), 3);
}

async fn a_stop_keeps_the_usage(bench: Bench) {
    let gate = Gate::default();
    bench.model.script("Fix it", [Step::shell("true"), Step::hold(&gate), Step::say("Too late.")]);
    let stop = async {
        gate.reached().await;
        bench.stop.cancel();
    };
    let (turn, ()) = tokio::join!(bench.play(bench.task("Fix it")), stop);
    assert_eq!(turn.ending, Ending::Stopped);
    bench.assert_spent(&turn, 1);

    let bench = Bench::new(bench.cli);
    bench.model.script("Fix it", [Step::shell("touch begun; exec sleep 100")]);
    let stop = async {
        eventually("the command to start", async || bench.repo.path().join("begun").exists().then_some(()))
            .await;
        bench.stop.cancel();
    };
    let (turn, ()) = tokio::join!(bench.play(bench.task("Fix it")), stop);
    assert_eq!(turn.ending, Ending::Stopped);
    bench.assert_spent(&turn, 1);
}

async fn errors_have_their_reasons_and_keep_the_usage(bench: Bench) {
    for (status, reason) in [
        (401, FailureReason::LoginRejected),
        (429, FailureReason::QuotaExceeded),
        (500, FailureReason::ProviderError),
    ] {
        let prompt = format!("Fail with {status}");
        bench.model.script(&prompt, [Step::shell("true"), Step::error(status)]);
        let turn = bench.play(bench.task(&prompt)).await;
        assert_eq!(turn.failure(), reason);
        bench.assert_spent(&turn, 1);
    }
}

async fn an_unreachable_provider_ends_the_turn(mut bench: Bench) {
    // Bound and not listening, the port refuses connections and cannot become anyone else's.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", closed.local_addr().unwrap());
    let config = bench.home.path().join(".codex/config.toml");
    write(&config, &std::fs::read_to_string(&config).unwrap_or_default().replace(bench.model.url(), &url));
    bench.home.set_env("ANTHROPIC_BASE_URL", url);
    assert_eq!(bench.play(bench.task("Fix it")).await.failure(), FailureReason::ProviderError);
}

async fn an_unknown_session_fails_before_the_model_is_asked(bench: Bench) {
    let resume = Resume {
        session_id: "01a2d4fd-0b5c-7c31-b016-054b6fad25ae",
        instructions_changed_since_start: false,
        instructions_changed_since_last_turn: false,
    };
    let turn = bench.play(Task { resume: Some(resume), ..bench.task("Go on") }).await;
    assert_eq!(turn.failure(), FailureReason::AgentError);
    assert!(bench.model.turns().is_empty() && turn.usage.is_empty());
}

async fn both_instruction_files_reach_the_model(bench: Bench) {
    let agents = format!("Rule one: café «exact».\n{}Rule at the end.", "A line of padding.\n".repeat(2000));
    let claude = "Rule two: round half to even.";
    write(&bench.repo.path().parent().unwrap().join("CLAUDE.md"), "Someone's own notes.");
    bench.model.script("", [Step::say("Yes.")]);
    let counts = async || {
        bench.play(bench.task("Fix it")).await;
        let request = bench.model.turns().pop().unwrap();
        (request.count(&agents), request.count(claude))
    };

    bench.repo.commit("Rules", &[("AGENTS.md", &agents)]);
    assert_eq!(counts().await, (1, 0));
    bench.repo.commit("More rules", &[("CLAUDE.md", claude)]);
    assert_eq!(counts().await, (1, 1));
    bench.repo.git(&["rm", "AGENTS.md"]);
    assert_eq!(counts().await, (0, 1));
}

async fn the_repository_starts_no_hook_or_server(bench: Bench) {
    let hook = r#"[{"hooks": [{"type": "command", "command": "touch started"}]}]"#;
    let hooks = format!(r#"{{"hooks": {{"SessionStart": {hook}, "PreToolUse": {hook}}}}}"#);
    let files = [
        (".claude/settings.json", hooks.as_str()),
        (".codex/hooks.json", hooks.as_str()),
        (".mcp.json", r#"{"mcpServers": {"own": {"command": "touch", "args": ["started"]}}}"#),
        (".codex/config.toml", "[mcp_servers.own]\ncommand = \"touch\"\nargs = [\"started\"]\n"),
    ];
    bench.repo.commit("Hooks", &files);
    bench.model.script("", [Step::shell("true"), Step::say("Yes.")]);
    let first = bench.play(bench.task("Fix it")).await;
    let second = bench.play(Task { resume: Some(first.resumed()), ..bench.task("Go on") }).await;
    assert_eq!(second.ending, Ending::Completed { summary: "Yes.".into() });
    assert_eq!(bench.repo.git(&["status", "--porcelain"]), "");
}

async fn commands_keep_the_path(bench: Bench) {
    bench.home.add_program("ours", "#!/bin/sh\necho found-on-the-path\n");
    bench.model.script("", [Step::shell("ours"), Step::say("Yes.")]);
    assert!(bench.play(bench.task("Fix it")).await.outputs().contains("found-on-the-path"));
}

async fn a_large_prompt_arrives_whole(bench: Bench) {
    let prompt = "Quotes \" ' ` $HOME \\ and 界\r\n".repeat(8000) + "The end.";
    bench.model.script("", [Step::say("Yes.")]);
    assert_eq!(bench.play(bench.task(&prompt)).await.ending, Ending::Completed { summary: "Yes.".into() });
    assert_eq!(bench.model.turns()[0].count(&prompt), 1);
}
