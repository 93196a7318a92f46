//! One process of a run, from its start until nothing of it is left.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use anyhow::Result;
use muster_api::daemon::Progress;
use muster_api::{FailureReason, MessageType, ModelUsage, Step};
use muster_drivers::{Driver, Ending, Event, Fault, Task};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until};

use super::Run;
use super::conversation::Stage;

/// How long a CLI that is asked to stop may take to report its usage.
const STOP_GRACE: Duration = Duration::from_secs(5);

pub struct Turn<'a> {
    pub program: &'a Path,
    pub leading_args: &'a [String],
    pub stage: &'a Stage<'a>,
    pub task: Task<'a>,
}

pub struct Played {
    pub ending: Ending,
    /// The model said or did something.
    pub got_going: bool,
    pub session: Option<String>,
    /// A tool call had not ended when the turn did.
    pub left_running: bool,
}

struct Watch {
    last_sign_of_life: Instant,
    open_calls: HashSet<String>,
    got_going: bool,
    session: Option<String>,
    usage: Vec<ModelUsage>,
}

impl Run<'_> {
    /// Fails only if the process could not be started.
    pub(super) async fn play(&self, turn: Turn<'_>) -> Result<Played> {
        let driver = turn.task.cli.driver;
        let job = turn.stage.cell.clone().launch(turn.program, turn.leading_args, turn.task.launch()?);
        let mut process = self.launch(job).await?;

        let watch = Mutex::new(Watch {
            last_sign_of_life: Instant::now(),
            open_calls: HashSet::new(),
            got_going: false,
            session: None,
            usage: Vec::new(),
        });
        let call_ended = Notify::new();
        let events = |event| {
            if let Event::Step(step) = &event {
                let printed = step.content.iter().filter(|_| driver == Driver::Command).chain(&step.output);
                printed.for_each(|text| turn.stage.enclosure.observe(text));
            }
            self.record(event, &mut locked(&watch), &call_ended);
        };
        let renew_login = async {
            turn.stage
                .enclosure
                .lending
                .as_ref()?
                .keep_renewing(&|secret| self.reporter.conceal(secret))
                .await;
            Some(())
        };
        let stop = self.stop.child_token();
        let mut overdue = None;
        let give_up = async {
            overdue = self.stop.run_until_cancelled(self.overdue(driver, &watch, &call_ended)).await;
            stop.cancel();
            sleep(STOP_GRACE).await;
        };
        let ending = tokio::select! {
            ending = turn.task.converse(process.pipes(), &events, &stop) => ending,
            () = give_up => Ending::Stopped,
            Some(()) = renew_login => Ending::Stopped,
        };
        process.end().await;

        let ending = match (ending, overdue) {
            (done @ Ending::Completed { .. }, _) => done,
            (_, Some(fault)) => Ending::Failed(fault),
            _ if self.stop.is_cancelled() => Ending::Stopped,
            (ending, None) => ending,
        };
        let Watch { got_going, session, usage, open_calls, .. } =
            watch.into_inner().expect("no panic under this lock");
        add(&mut locked(&self.spent), usage);
        // ACP agents do not all say when a call ends.
        let left_running = driver != Driver::Acp && !open_calls.is_empty();
        Ok(Played { ending, got_going, session, left_running })
    }

    fn record(&self, event: Event, watch: &mut Watch, call_ended: &Notify) {
        watch.last_sign_of_life = Instant::now();
        match event {
            Event::Activity => {}
            Event::Heard(remark) => {
                self.reporter.step(Step::saying(MessageType::Prompt, remark.text));
                self.reporter.report(Progress::Steered { comment_id: remark.id, heard: true });
            }
            Event::Unheard(comment_id) => {
                self.reporter.report(Progress::Steered { comment_id, heard: false })
            }
            Event::Session(id) if id.is_empty() || watch.session.as_ref() == Some(&id) => {}
            Event::Session(id) => {
                watch.session = Some(id.clone());
                self.reporter.report(Progress::Session { id });
            }
            Event::Usage(usage) if usage == watch.usage => {}
            Event::Usage(usage) => {
                let mut total = locked(&self.spent).clone();
                add(&mut total, usage.clone());
                watch.usage = usage;
                self.reporter.report(Progress::Usage(total));
            }
            Event::Step(step) => {
                watch.got_going |= matches!(step.kind, MessageType::Text | MessageType::ToolUse);
                match (step.kind, &step.call_id) {
                    (MessageType::ToolUse, Some(call)) => drop(watch.open_calls.insert(call.clone())),
                    (MessageType::ToolResult, Some(call)) if watch.open_calls.remove(call) => {
                        call_ended.notify_one()
                    }
                    _ => {}
                }
                self.reporter.step(step);
            }
        }
    }

    /// Returns once the process has been silent, or the run has lasted, for too long, or it is over its allowance.
    async fn overdue(&self, driver: Driver, watch: &Mutex<Watch>, call_ended: &Notify) -> Fault {
        let limits = self.workspace.machine.settings.limits;
        let stalled = async {
            loop {
                let (since, is_busy) = {
                    let watch = locked(watch);
                    (watch.last_sign_of_life, driver.is_one_shot() || !watch.open_calls.is_empty())
                };
                let limit = if is_busy { limits.tool_silence } else { limits.silence };
                let Some(left) = limit.checked_sub(since.elapsed()) else { return limit };
                let _ = tokio::time::timeout(left, call_ended.notified()).await;
            }
        };
        let out_of_time = async {
            let limit = limits.whole_run?;
            sleep_until(self.began.checked_add(limit)?).await;
            Some(limit)
        };
        let spent = || {
            let mut total = locked(&self.spent).clone();
            total.extend(locked(watch).usage.clone());
            total
        };
        tokio::select! {
            fault = self.overspent(spent) => fault,
            limit = stalled => {
                Fault::new(FailureReason::Stalled, format!("it showed no sign of life for {}.", spoken(limit)))
            }
            Some(limit) = out_of_time => {
                let detail = format!("the run reached this machine's limit of {}.", spoken(limit));
                Fault::new(FailureReason::Timeout, detail)
            }
        }
    }
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no panic under this lock")
}

/// A cost that is unknown for a part is unknown for the whole.
fn add(total: &mut Vec<ModelUsage>, more: Vec<ModelUsage>) {
    for usage in more {
        match total.iter_mut().find(|row| row.model == usage.model) {
            Some(row) => {
                row.tokens += usage.tokens;
                row.cost_usd_ticks =
                    row.cost_usd_ticks.zip(usage.cost_usd_ticks).map(|(a, b)| a.saturating_add(b));
            }
            None => total.push(usage),
        }
    }
}

fn spoken(span: Duration) -> String {
    match span.as_secs() {
        120.. => format!("{} minutes", span.as_secs() / 60),
        _ => format!("{} seconds", span.as_secs_f32()),
    }
}
