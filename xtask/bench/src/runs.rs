//! What Muster adds to a run of a real CLI, beside the bare CLI doing the same.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use muster_api::{ActorType, Agent, CreateIssue, MessageQuery, Project, UpdateIssue};
use muster_testkit::{AgentCli, Computer, Home, Model, Output, Repo, Request, Service, Step, Team};

use crate::burst;
use crate::report::{Row, Table, Target, Unit, median, milliseconds};

const TITLE: &str = "Fix the rounding bug";
const DESCRIPTION: &str = "Totals are rounded down.\nRound them half up.";
const FOLLOW_UP: &str = "Please add a test for it.";
const RULES: &str = "Money is in whole cents.";
const FILES: &[(&str, &str)] = &[("AGENTS.md", RULES), ("rounding", "down\n")];
const SAMPLES: usize = 11;

pub async fn measure(binary: &Path) -> Table {
    let claude = Rig::new(binary, AgentCli::Claude).await;
    let codex = Rig::new(binary, AgentCli::Codex).await;
    let (claude_traffic, codex_traffic) = (claude.traffic().await, codex.traffic().await);
    drop(codex);
    let mut rows = vec![
        claude_traffic.first_request("Claude", 17_170.),
        codex_traffic.first_request("Codex", 20_357.),
        claude_traffic.follow_up("Claude", 1_897.),
        codex_traffic.follow_up("Codex", 2_106.),
    ];
    rows.extend(claude_traffic.whole_fix());
    rows.extend([claude.dispatch().await, claude.output_delay().await]);
    drop(claude);
    rows.push(burst::measure(binary).await);
    Table { title: "What a run costs".into(), rows }
}

/// One CLI, both under `muster up` and by itself.
struct Rig {
    _up: Service,
    _computer: Computer,
    bare_home: Home,
    cli: AgentCli,
    model: Model,
    team: Team,
    agent: Agent,
    project: Project,
    repo: Repo,
}

/// The requests of a one-command fix.
struct Traffic {
    bare: Vec<Request>,
    ours: Vec<Request>,
    /// The first after a follow-up comment.
    resumed: Request,
}

impl Rig {
    async fn new(binary: &Path, cli: AgentCli) -> Self {
        let (model, mut computer, mut bare_home) = (Model::start(), Computer::new(binary), Home::new());
        model.script(TITLE, [Step::shell("echo half-up > rounding"), Step::say("Totals now round half up.")]);
        model.script(FOLLOW_UP, [Step::say("Added.")]);
        computer.home.install(cli, &model);
        bare_home.install(cli, &model);
        let up = computer.up(&[]).await;
        let (team, repo) = (computer.team(), Repo::with_files(FILES));
        let (agent, project) = (team.agent("Builder", cli.name()).await, team.project(repo.location()).await);
        Self { _up: up, _computer: computer, bare_home, cli, model, team, agent, project, repo }
    }

    /// Gives when the CLI was started, and its requests.
    async fn fix_bare(&self) -> (Instant, Vec<Request>) {
        let repo = Repo::with_files(FILES);
        let mut command = self.bare_home.bare(self.cli, &format!("{TITLE}\n\n{DESCRIPTION}"));
        command.current_dir(repo.path());
        let started = Instant::now();
        let output = Output::of(command).await;
        assert_eq!(output.code, Some(0), "{output:?}");
        assert_eq!(std::fs::read_to_string(repo.path().join("rounding")).unwrap(), "half-up\n");
        (started, self.requests_since(started))
    }

    /// Gives when the issue was assigned, the run's requests, and the issue's key.
    async fn fix(&self) -> (Instant, Vec<Request>, String) {
        let issue = CreateIssue {
            title: TITLE.into(),
            description: Some(DESCRIPTION.into()),
            project_id: Some(self.project.id),
            allow_duplicate: true,
            ..Default::default()
        };
        let key = self.team.client.create_issue(&issue).await.unwrap().identifier;
        let assigned = Instant::now();
        assign(&self.team, &key, &self.agent).await;
        let run = self.team.completed(&key, 1).await;
        assert_eq!(self.team.issue(&key).await.status, "in_review");
        assert_eq!(self.repo.read_at(&run.branch_name.unwrap(), "rounding"), "half-up\n");
        (assigned, self.requests_since(assigned), key)
    }

    fn requests_since(&self, moment: Instant) -> Vec<Request> {
        self.model
            .requests()
            .into_iter()
            .filter(|request| request.arrived >= moment && request.size > 0)
            .collect()
    }

    async fn traffic(&self) -> Traffic {
        let ((_, bare), (_, ours, key)) = (self.fix_bare().await, self.fix().await);
        self.team.comment(&key, FOLLOW_UP).await;
        self.team.completed(&key, 2).await;
        let resumed = self.model.turn_with(FOLLOW_UP).await;
        assert!(!resumed.tool_results().is_empty(), "the follow-up did not resume the conversation");
        Traffic { bare, ours, resumed }
    }

    /// Each sample is a new issue, so it pays for a new checkout.
    async fn dispatch(&self) -> Row {
        let (mut bare, mut ours) = (Vec::new(), Vec::new());
        for _ in 0..SAMPLES {
            let (started, requests) = self.fix_bare().await;
            bare.push(milliseconds(first_turn(&requests).arrived - started));
            let (assigned, requests, _) = self.fix().await;
            ours.push(milliseconds(first_turn(&requests).arrived - assigned));
        }
        let (bare, ours) = (median(bare), median(ours));
        Row::new(
            "Dispatch, less the bare CLI's start",
            ours - bare,
            Unit::Milliseconds,
            245.,
            Target::Value(100.),
        )
        .noting(format!("{ours:.0} ms less {bare:.0} ms; no model turn"))
    }

    async fn output_delay(&self) -> Row {
        let title = "Tell the time";
        self.model.script(title, vec![Step::shell("sleep 0.3; date +%s%N"); SAMPLES]);
        let key = self.team.assign(title, &self.agent, Some(&self.project)).await;
        let run = self.team.run_where(&key, 1, |_| true).await;
        let (mut delays, mut query) = (Vec::new(), MessageQuery::default());
        let started = Instant::now();
        while delays.len() < SAMPLES {
            assert!(started.elapsed() < muster_testkit::DEADLINE, "the commands' output did not arrive");
            let messages = self.team.client.messages(run.id, &query).await.unwrap().items;
            let read = SystemTime::now();
            query.since = messages.last().map(|message| message.seq).or(query.since);
            for output in messages.into_iter().filter_map(|message| message.step.output) {
                delays.push(milliseconds(read.duration_since(clock_reading(&output)).unwrap()));
            }
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        self.team.completed(&key, 1).await;
        Row::new(
            "A command ends until its output is read",
            median(delays),
            Unit::Milliseconds,
            228.,
            Target::Times(5.),
        )
    }
}

pub async fn assign(team: &Team, key: &str, agent: &Agent) {
    let (assignee_type, assignee_id) = (Some(Some(ActorType::Agent)), Some(Some(agent.id.into())));
    team.client
        .update_issue(key, &UpdateIssue { assignee_type, assignee_id, ..Default::default() })
        .await
        .unwrap();
}

/// What `date +%s%N` printed.
pub fn clock_reading(printed: &str) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_nanos(printed.trim().parse().expect(printed))
}

/// It must already hold the issue and the repository's rules.
fn first_turn(requests: &[Request]) -> &Request {
    let turn = requests.iter().find(|request| request.is_turn()).expect("a request to the model");
    assert!([TITLE, DESCRIPTION, RULES].iter().all(|text| turn.contains(text)), "{:#?}", turn.user_texts());
    turn
}

impl Traffic {
    /// Bytes by which our tool definitions are shorter. Taking tools away is no saving, so they
    /// are counted as sent.
    fn withheld(&self) -> usize {
        first_turn(&self.bare).tools_size().saturating_sub(first_turn(&self.ours).tools_size())
    }

    fn first_request(&self, cli: &str, multica: f64) -> Row {
        let (bare, ours, withheld) =
            (first_turn(&self.bare).size, first_turn(&self.ours).size, self.withheld());
        let added = (ours + withheld) as f64 - bare as f64;
        Row::new(
            format!("First request, less the bare CLI's: {cli}"),
            added,
            Unit::Bytes,
            multica,
            Target::Times(10.),
        )
        .noting(format!("{ours} B sent and {withheld} B of tools withheld, less {bare} B"))
    }

    fn follow_up(&self, cli: &str, multica: f64) -> Row {
        let last = self.ours.iter().rfind(|request| request.is_turn()).unwrap();
        let growth = self.resumed.size as f64 - last.size as f64;
        Row::new(
            format!("Growth for a one-line follow-up: {cli}"),
            growth,
            Unit::Bytes,
            multica,
            Target::Times(3.),
        )
    }

    fn whole_fix(&self) -> [Row; 2] {
        let kilobytes =
            |requests: &[Request]| requests.iter().map(|request| request.size as f64 / 1e3).sum::<f64>();
        let (bare, sent) = (kilobytes(&self.bare), kilobytes(&self.ours));
        let withheld = (self.withheld() * self.ours.len()) as f64 / 1e3;
        [
            Row::new(
                "A one-command fix: requests",
                self.ours.len() as f64,
                Unit::Requests,
                5.,
                Target::Value(2.),
            )
            .noting(format!("bare Claude: {}", self.bare.len())),
            Row::new("A one-command fix: size", sent + withheld, Unit::Kilobytes, 354., Target::Value(107.))
                .noting(format!(
                    "{sent:.1} KB sent and {withheld:.1} KB withheld; bare Claude: {bare:.1} KB"
                )),
        ]
    }
}
