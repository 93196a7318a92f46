//! What the server can take from many runs at once, with a queue behind them. Their daemons are played.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use muster_api::daemon::{Lease, Outcome, Progress, Report};
use muster_api::{CostSource, MessageType, ModelUsage, Step, Timestamp, Tokens};
use serde_json::{Value, json};

use super::Wide;
use super::played::Played;
use super::timing::timed;
use crate::connection::{items, text};
use crate::corpus::CLIENTS;
use crate::report::Unit;

const SPELL: Duration = Duration::from_secs(2);
/// In one message from a daemon, each for another run.
const STEPS_PER_BATCH: usize = 10;
const STEP_BYTES: usize = 1_000;
const RUNS_LISTED: usize = 1_000;
/// On each machine.
const REPLACED: usize = 5;

struct Machine {
    link: Played,
    runs: Vec<Lease>,
}

impl Wide<'_> {
    pub async fn fleet(&self) {
        let (count, slots) = (self.sizes.daemons, self.sizes.running);
        let (running, queued) = (count * slots, count * (slots / 2));
        let links = Played::join_many(&self.computer.client(), count, slots).await;
        let agents = join_all(links.iter().enumerate().map(|(number, link)| {
            let agent = json!({"name": format!("played-{number}"), "runtime_id": link.runtime, "max_concurrent_tasks": slots});
            self.api.post("/api/agents", agent)
        }))
        .await;
        let name = format!("Assign {} issues, until {running} are running", running + queued);
        let mut machines = self.once(&name, self.fill(links, &agents)).await;

        let listed = RUNS_LISTED.min(running + queued);
        self.get("List the newest of their runs", "/api/tasks", |runs| assert_eq!(items(runs).len(), listed))
            .await;
        self.get("List their agents", "/api/agents", |agents| {
            assert_eq!(items(agents).iter().filter(|agent| agent["status"] == "working").count(), count);
        })
        .await;
        self.rate("Heartbeats", &mut machines, 1, async |machine, _| machine.link.heartbeat().await).await;
        self.steps(&mut machines).await;
        self.usage_reports(&mut machines).await;
        self.turnover(&mut machines).await;
    }

    async fn fill(&self, links: Vec<Played>, agents: &[Value]) -> Vec<Machine> {
        let slots = self.sizes.running;
        let assign = async |agent: &Value| {
            let issue =
                json!({"title": self.words.text(6), "assignee_type": "agent", "assignee_id": agent["id"]});
            self.api.issue(issue).await;
        };
        let assignees = agents.iter().cycle().take(agents.len() * (slots + slots / 2));
        stream::iter(assignees).for_each_concurrent(CLIENTS, assign).await;
        let start = async |mut link: Played| {
            let mut runs = Vec::new();
            while runs.len() < slots {
                runs.push(link.order().await);
            }
            link.report(runs.iter().copied().map(started).collect()).await;
            Machine { link, runs }
        };
        stream::iter(links).map(start).buffered(CLIENTS).collect().await
    }

    /// Every machine does `work`, which stores `each` things, back to back. Gives how often each did.
    async fn rate(
        &self,
        name: &str,
        machines: &mut [Machine],
        each: usize,
        work: impl AsyncFn(&mut Machine, usize),
    ) -> Vec<usize> {
        let (began, work) = (Instant::now(), &work);
        let turns = join_all(machines.iter_mut().map(|machine| async move {
            let mut turns = 0;
            while turns == 0 || began.elapsed() < SPELL {
                work(machine, turns).await;
                turns += 1;
            }
            turns
        }))
        .await;
        self.record_rate(name, turns.iter().sum::<usize>() * each, began.elapsed());
        turns
    }

    fn record_rate(&self, name: &str, count: usize, took: Duration) {
        let running = self.sizes.daemons * self.sizes.running;
        let name = format!("{name}, with {running} runs under way");
        self.record_figure(&name, count as f64 / took.as_secs_f64(), Unit::PerSecond);
    }

    async fn steps(&self, machines: &mut [Machine]) {
        let slots = self.sizes.running;
        let step = Step::saying(MessageType::Text, &self.words.text(STEP_BYTES)[..STEP_BYTES]);
        let send = async |machine: &mut Machine, turn: usize| {
            let report = |sent: usize| {
                let number = (sent / slots + 1) as i64;
                let progress = Progress::Step { number, at: Timestamp::now(), step: step.clone() };
                Report { lease: machine.runs[sent % slots], progress }
            };
            let reports = (turn * STEPS_PER_BATCH..).take(STEPS_PER_BATCH).map(report).collect();
            machine.link.report(reports).await;
        };
        let turns = self.rate("Transcript events stored", machines, STEPS_PER_BATCH, send).await;
        for (machine, turns) in machines.iter().zip(turns) {
            let stored = self.api.get(&format!("/api/tasks/{}/messages", machine.runs[0].run_id)).await;
            assert_eq!(items(&stored).len(), (turns * STEPS_PER_BATCH).div_ceil(slots));
        }
    }

    async fn usage_reports(&self, machines: &mut [Machine]) {
        let slots = self.sizes.running;
        let send = async |machine: &mut Machine, turn: usize| {
            let replies = (turn / slots + 1) as i64;
            let usage = ModelUsage {
                provider: "claude".into(),
                model: "played".into(),
                tokens: Tokens { input_tokens: replies, ..Tokens::default() },
                cost_usd_ticks: Some(replies),
                cost_source: CostSource::Reported,
            };
            let report = Report { lease: machine.runs[turn % slots], progress: Progress::Usage(vec![usage]) };
            machine.link.report(vec![report]).await;
        };
        let turns = self.rate("Usage reports stored", machines, 1, send).await;
        for (machine, turns) in machines.iter().zip(turns) {
            assert_eq!(self.run(machine.runs[0]).await["usage"][0]["input_tokens"], turns.div_ceil(slots));
        }
    }

    async fn turnover(&self, machines: &mut [Machine]) {
        let replace = async |machine: &mut Machine| {
            for &lease in &machine.runs[..REPLACED] {
                let outcome = Outcome::Completed { summary: "Done.".into() };
                let progress = Progress::Finished { outcome, work: None, sandbox: None };
                machine.link.report(vec![Report { lease, progress }]).await;
                let next = machine.link.order().await;
                machine.link.report(vec![started(next)]).await;
            }
        };
        let (took, _) = timed(join_all(machines.iter_mut().map(replace))).await;
        self.record_rate("Runs ended and replaced from the queue", machines.len() * REPLACED, took);
        for machine in machines {
            let run = self.run(machine.runs[REPLACED - 1]).await;
            assert_eq!(
                self.api.get(&format!("/api/issues/{}", text(&run["issue_id"]))).await["status"],
                "in_review"
            );
        }
    }

    async fn run(&self, lease: Lease) -> Value {
        self.api.get(&format!("/api/tasks/{}", lease.run_id)).await
    }
}

fn started(lease: Lease) -> Report {
    Report { lease, progress: Progress::Started { work_dir: "/work".into(), branch: None, sandbox: None } }
}
