//! What a product adds to a run of a real CLI, beside the bare CLI doing the same.

mod roles;

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use muster_testkit::{AgentCli, DEADLINE, Home, Model, Output, Remote, Repo, Request, Step};
use serde_json::{Value, json};

use crate::burst;
use crate::connection::{items, text};
use crate::multica;
use crate::product::{Product, Site};
use crate::report::{Row, Table, Target, Unit, median, milliseconds};

const TITLE: &str = "Fix the rounding bug";
const DESCRIPTION: &str = "Totals are rounded down.\nRound them half up.";
const FOLLOW_UP: &str = "Please add a test for it.";
const RULES: &str = "Money is in whole cents.";
const FILES: &[(&str, &str)] = &[("AGENTS.md", RULES), ("rounding", "down\n")];
const FIX: &str = "echo half-up > rounding";
const ANSWER: &str = "Totals now round half up.";
const SAMPLES: usize = 11;

pub async fn measure(product: Product<'_>) -> Table {
    let rig = Rig::new(product, AgentCli::Codex).await;
    let (codex, codex_roles) = (rig.traffic().await, rig.roles("Codex").await);
    drop(rig);
    let rig = Rig::new(product, AgentCli::Claude).await;
    let claude = rig.traffic().await;
    let mut rows = vec![
        claude.first_request("Claude", 17_170.),
        codex.first_request("Codex", 20_357.),
        claude.follow_up("Claude", 1_897.),
        codex.follow_up("Codex", 2_106.),
    ];
    for (claude, codex) in rig.roles("Claude").await.into_iter().zip(codex_roles) {
        rows.extend([claude, codex]);
    }
    rows.extend(claude.whole_fix());
    rows.extend(rig.dispatch().await);
    rows.push(rig.output_delay().await);
    drop(rig);
    rows.push(burst::measure(product).await);
    Table { title: "What a run costs".into(), rows }
}

/// One CLI, both under the product and by itself.
struct Rig<'a> {
    product: Product<'a>,
    site: Site,
    bare_home: Home,
    cli: AgentCli,
    model: Model,
    agent: Value,
    project: Value,
    remote: Remote,
}

/// The requests of a one-command fix.
struct Traffic {
    bare: Vec<Request>,
    ours: Vec<Request>,
    /// The first after a follow-up comment.
    resumed: Request,
}

impl<'a> Rig<'a> {
    async fn new(product: Product<'a>, cli: AgentCli) -> Self {
        let (model, mut bare_home, remote) = (Model::start(), Home::new(), Remote::with_files(FILES));
        bare_home.install(cli, &model);
        let site = product.with_daemon(|home| home.install(cli, &model)).await;
        let (agent, project) = (site.api.agent(cli.name()).await, site.api.project(&remote.url()).await);
        Self { product, site, bare_home, cli, model, agent, project, remote }
    }

    /// The model plays `steps` for this issue. Multica's prompt names it only by its id.
    async fn issue(&self, title: &str, steps: impl FnOnce(&str) -> Vec<Step>) -> String {
        let issue = json!({"title": title, "description": DESCRIPTION, "project_id": self.project["id"]});
        let id = self.site.api.issue(issue).await;
        self.model.script(if self.product.is_muster() { title } else { &id }, steps(&id));
        id
    }

    /// Gives when the CLI was started, and its requests.
    async fn fix_bare(&self) -> (Instant, Vec<Request>) {
        self.model.script(TITLE, plain_fix());
        let repo = Repo::with_files(FILES);
        let mut command = self.bare_home.bare(self.cli, &format!("{TITLE}\n\n{DESCRIPTION}"));
        command.current_dir(repo.path());
        let started = Instant::now();
        let output = Output::of(command).await;
        assert_eq!(output.code, Some(0), "{output:?}");
        assert_fixed(repo.path());
        (started, self.requests_since(started))
    }

    /// Gives when the issue was assigned, the run's requests, and the issue's id.
    async fn fix(&self) -> (Instant, Vec<Request>, String) {
        let (api, is_muster) = (&self.site.api, self.product.is_muster());
        let steps = |id: &str| match self.product {
            Product::Muster(_) => plain_fix(),
            Product::Multica(_) => multica::workflow(id, &self.remote.url(), FIX, ANSWER),
        };
        let id = self.issue(TITLE, steps).await;
        let assigned = Instant::now();
        api.assign(&id, &self.agent).await;
        let run = api.completed(&id, 1).await;
        let requests = self.requests_since(assigned);
        let printed = requests.last().map(Request::tool_results);
        assert_eq!(api.get(&format!("/api/issues/{id}")).await["status"], "in_review", "{printed:#?}");
        assert_fixed(&Path::new(text(&run["work_dir"])).join(if is_muster { "" } else { multica::CHECKOUT }));
        (assigned, requests, id)
    }

    fn requests_since(&self, moment: Instant) -> Vec<Request> {
        self.model
            .requests()
            .into_iter()
            .filter(|request| request.arrived >= moment && request.size > 0)
            .collect()
    }

    async fn traffic(&self) -> Traffic {
        let ((_, bare), (_, ours, id)) = (self.fix_bare().await, self.fix().await);
        self.model.script(FOLLOW_UP, [Step::say("Added.")]);
        self.site.api.post(&format!("/api/issues/{id}/comments"), json!({"content": FOLLOW_UP})).await;
        self.site.api.completed(&id, 2).await;
        let resumed = self.model.turn_with(FOLLOW_UP).await;
        assert!(!resumed.tool_results().is_empty(), "the follow-up did not resume the conversation");
        Traffic { bare, ours, resumed }
    }

    /// Each sample is a new issue, so it pays for a new checkout.
    async fn dispatch(&self) -> [Row; 2] {
        let (mut bare, mut ours, mut most_turns) = (Vec::new(), Vec::new(), 0);
        for _ in 0..SAMPLES {
            let (started, requests) = self.fix_bare().await;
            bare.push(milliseconds(first_turn(&requests).arrived - started));
            let (assigned, requests, _) = self.fix().await;
            let (turns, informed) = first_informed(&requests);
            ours.push(milliseconds(informed.arrived - assigned));
            most_turns = most_turns.max(turns);
        }
        let (bare, ours) = (median(bare), median(ours));
        let name = "Dispatch, less the bare CLI's start";
        [
            Row::new(name, ours - bare, Unit::Milliseconds, 245., Target::Value(100.))
                .noting(format!("{ours:.0} ms less {bare:.0} ms")),
            Row::new("Dispatch: model turns", most_turns as f64, Unit::Count, 2., Target::Value(0.)),
        ]
    }

    async fn output_delay(&self) -> Row {
        let api = &self.site.api;
        let id = self.issue("Tell the time", |_| vec![Step::shell("sleep 0.3; date +%s%N"); SAMPLES]).await;
        api.assign(&id, &self.agent).await;
        let run = api.runs_where(&id, |runs| !runs.is_empty()).await.remove(0);
        let (mut delays, mut since) = (Vec::new(), json!(0));
        let started = Instant::now();
        while delays.len() < SAMPLES {
            assert!(started.elapsed() < DEADLINE, "the commands' output did not arrive");
            let messages = api.get(&format!("/api/tasks/{}/messages?since={since}", text(&run["id"]))).await;
            let read = SystemTime::now();
            for message in items(&messages) {
                since = message["seq"].clone();
                if message["type"] == "tool_result" {
                    let ended = clock_reading(text(&message["output"]));
                    delays.push(milliseconds(read.duration_since(ended).unwrap()));
                }
            }
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        api.completed(&id, 1).await;
        let name = "A command ends until its output is read";
        Row::new(name, median(delays), Unit::Milliseconds, 228., Target::Times(5.))
    }
}

fn plain_fix() -> Vec<Step> {
    vec![Step::shell(FIX), Step::say(ANSWER)]
}

fn assert_fixed(checkout: &Path) {
    let file = checkout.join("rounding");
    assert_eq!(std::fs::read_to_string(&file).ok().as_deref(), Some("half-up\n"), "{}", file.display());
}

/// What `date +%s%N` printed. Multica keeps it in quotes.
pub fn clock_reading(printed: &str) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_nanos(printed.trim().trim_matches('"').parse().expect(printed))
}

fn first_turn(requests: &[Request]) -> &Request {
    requests.iter().find(|request| request.is_turn()).expect("a request to the model")
}

/// The first turn that holds the issue and the repository's rules, and how many came before it.
fn first_informed(requests: &[Request]) -> (usize, &Request) {
    let is_informed =
        |turn: &Request| DESCRIPTION.lines().chain([TITLE, RULES]).all(|text| turn.contains(text));
    let mut turns = requests.iter().filter(|request| request.is_turn()).enumerate();
    turns.find(|(_, turn)| is_informed(turn)).expect("a request with the issue and AGENTS.md")
}

/// Bytes by which the tool definitions are shorter than the bare CLI's. Taking tools away is no saving, so they are
/// counted as sent.
fn withheld(bare: &Request, ours: &Request) -> usize {
    bare.tools_size().saturating_sub(ours.tools_size())
}

/// The bytes that the product adds to a request, and how they were counted.
fn added(bare: &Request, ours: &Request) -> (f64, String) {
    let (withheld, bare, ours) = (withheld(bare, ours), bare.size, ours.size);
    let note = format!("{ours} B sent and {withheld} B of tools withheld, less {bare} B");
    ((ours + withheld) as f64 - bare as f64, note)
}

impl Traffic {
    fn first_request(&self, cli: &str, multica: f64) -> Row {
        let (added, note) = added(first_turn(&self.bare), first_turn(&self.ours));
        let name = format!("First request, less the bare CLI's: {cli}");
        Row::new(name, added, Unit::Bytes, multica, Target::Times(10.)).noting(note)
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
        let withheld =
            (withheld(first_turn(&self.bare), first_turn(&self.ours)) * self.ours.len()) as f64 / 1e3;
        [
            Row::new(
                "A one-command fix: requests",
                self.ours.len() as f64,
                Unit::Count,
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
