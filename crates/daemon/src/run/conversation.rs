//! The set-up command and the agent's turn.

use std::mem::take;
use std::path::Path;

use anyhow::Result;
use futures_util::future::OptionFuture;
use muster_api::daemon::{Outcome, Resume as Earlier};
use muster_api::{Failure, FailureReason, MessageType, Step};
use muster_drivers::{Driver, Ending, Fault, Resume, SCRIPT, Task};

use super::Run;
use super::equipment::Equipment;
use super::place::{Instructions, Place};
use super::shebang::Shebang;
use super::turn::{Played, Turn};
use crate::discovery::Runtime;
use crate::files::digest;
use crate::process::Cell;
use crate::sandbox::{Enclosure, Lending};

const LEFT_RUNNING: &str = "A command was still running when you ended your turn, and has been stopped. If you \
    need its result, run it again and wait for it. Leave none running, and end with your summary.";

pub struct Stage<'a> {
    pub runtime: &'a Runtime,
    pub enclosure: &'a Enclosure,
    pub cell: &'a Cell,
    pub equipment: Equipment,
    pub scratch: &'a Path,
    /// Follows the prompt.
    pub briefing: String,
}

/// What the agent is about to be told.
struct Opening<'a> {
    prompt: String,
    resume: Option<Resume<'a>>,
}

impl Run<'_> {
    pub(super) async fn converse(
        &self,
        place: &mut Place,
        stage: &Stage<'_>,
        earlier: Option<&Earlier>,
    ) -> Outcome {
        let mut opening = self.open(place, stage, earlier.filter(|_| stage.runtime.cli.resumes));
        if let Some(failed) = self.set_up(place, stage).await {
            return failed;
        }
        let mut may_start_over = opening.resume.is_some();
        let mut lending = stage.enclosure.lending.as_ref();
        let mut may_remind = true;
        let mut interrupted;
        while !self.stop.is_cancelled() {
            let login = OptionFuture::from(lending.map(Lending::current)).await.flatten();
            let played = match self.take_turn(place, stage, &opening).await {
                Ok(played) => played,
                Err(error) => return self.unstartable(stage.runtime, &error),
            };
            let fault = match played.ending {
                Ending::Completed { .. } if played.left_running => {
                    let Some(session_id) = played.session.filter(|_| take(&mut may_remind)) else {
                        let message =
                            "The agent ended its turn while a command was still running.".to_owned();
                        return self.failure(FailureReason::Unfinished, message, "Read the transcript");
                    };
                    interrupted = Earlier { session_id, prompt: LEFT_RUNNING.to_owned() };
                    opening = self.open(place, stage, Some(&interrupted));
                    continue;
                }
                Ending::Completed { summary } => return Outcome::Completed { summary },
                Ending::Stopped => break,
                Ending::Failed(fault) => fault,
            };
            // Whatever its wording, such an error means a conversation that is lost, damaged or full.
            if fault.reason == FailureReason::AgentError && !played.got_going && take(&mut may_start_over) {
                self.reporter.notice(format!(
                    "The conversation cannot be resumed, so a new one starts. {}",
                    fault.detail
                ));
                opening = self.open(place, stage, None);
            } else if fault.reason == FailureReason::LoginRejected
                && let Some(((lending, used), session_id)) = lending.take().zip(login).zip(played.session)
                && lending.replace(&used, &|secret| self.reporter.conceal(secret)).await
            {
                self.reporter.notice("The login had expired, and has been refreshed.");
                interrupted = Earlier { session_id, prompt: "Go on.".to_owned() };
                opening = self.open(place, stage, Some(&interrupted));
            } else {
                let failure = self.explain(stage, &fault);
                return match fault.resets_at {
                    Some(resets_at) => Outcome::OutOfQuota { failure, resets_at },
                    None => Outcome::Failed(failure),
                };
            }
        }
        self.stopped()
    }

    async fn take_turn(&self, place: &mut Place, stage: &Stage<'_>, opening: &Opening<'_>) -> Result<Played> {
        let Runtime { cli, program, fixed_args, .. } = stage.runtime;
        let Equipment { brief, skills } = &stage.equipment;
        let task = Task {
            instructions: &brief.instructions,
            prompt: &opening.prompt,
            resume: opening.resume,
            model: self.order.model.as_deref(),
            effort: self.order.effort.as_deref(),
            service_tier: self.order.service_tier.as_deref(),
            custom_args: &brief.custom_args,
            mcp_servers: &self.order.mcp_servers,
            skills: skills.as_deref(),
            steering: Some(&self.mailbox.steering),
            ..Task::new(cli, &stage.cell.directory, stage.scratch)
        };
        let (program, leading_args) = match Shebang::of(program) {
            Some(line) if line.needs_mending && cli.driver == Driver::Command => {
                let args = [line.mend(program, stage.scratch)?, fixed_args.clone()].concat();
                (line.interpreter, args)
            }
            _ => (program.clone(), fixed_args.clone()),
        };
        let played = self.play(Turn { program: &program, leading_args: &leading_args, stage, task }).await?;
        if played.session.is_some() {
            note_instructions(place, &brief.instructions, opening.resume.is_some());
        }
        self.session.lock().expect("no panic under this lock").clone_from(&played.session);
        Ok(played)
    }

    fn unstartable(&self, runtime: &Runtime, error: &anyhow::Error) -> Outcome {
        let (program, machine) = (runtime.program.display(), self.machine_name());
        let (cause, advice) = match Shebang::of(&runtime.program) {
            Some(line) if !line.interpreter.exists() => (
                format!("its interpreter, {}, is not on {machine}.", line.interpreter.display()),
                format!("Install that, or correct the first line of {program}"),
            ),
            _ => (format!("{error:#}"), format!("Check that {program} runs on {machine}")),
        };
        self.failure(
            FailureReason::CliMissing,
            format!("{} did not start: {cause}", runtime.cli.name),
            &advice,
        )
    }

    /// Decides what the agent is told, and puts that in the transcript.
    fn open<'a>(&self, place: &Place, stage: &Stage<'_>, earlier: Option<&'a Earlier>) -> Opening<'a> {
        let instructions = &stage.equipment.brief.instructions;
        let (now, told) = (digest(instructions), place.memory.instructions.as_ref());
        let resume = earlier.map(|earlier| Resume {
            session_id: &earlier.session_id,
            instructions_changed_since_start: told.is_none_or(|told| told.first != now || told.latest != now),
            instructions_changed_since_last_turn: told.is_none_or(|told| told.latest != now),
        });
        let news = earlier.map_or(&self.order.prompt, |earlier| &earlier.prompt);
        let prompt = paragraphs([news, &stage.briefing]);
        let is_told = resume.is_none_or(|resume| resume.instructions_changed_since_last_turn);
        let given = paragraphs([if is_told { instructions } else { "" }, &prompt]);
        self.reporter.step(Step::saying(MessageType::Prompt, given));
        Opening { prompt, resume }
    }

    /// Runs the project's set-up command, unless it has succeeded here. `Some` ends the run.
    async fn set_up(&self, place: &mut Place, stage: &Stage<'_>) -> Option<Outcome> {
        let command =
            self.order.checkout.as_ref()?.setup_command.as_deref().filter(|_| !place.memory.is_set_up)?;
        self.reporter.notice(format!("Setting up the checkout: {command}"));
        let leading_args = &["-c".to_owned(), command.replace("\r\n", "\n")];
        let task = Task::new(&SCRIPT, &stage.cell.directory, stage.scratch);
        let turn = Turn { program: Path::new("/bin/sh"), leading_args, stage, task };
        let detail = match self.play(turn).await.map(|played| played.ending) {
            Ok(Ending::Completed { .. }) => {
                place.memory.is_set_up = true;
                return None;
            }
            Ok(Ending::Stopped) => return Some(self.stopped()),
            Ok(Ending::Failed(fault)) => fault.detail,
            Err(error) => format!("{error:#}"),
        };
        let advice = format!(
            "Correct the project's set-up command, or install what it needs on {}",
            self.machine_name()
        );
        Some(self.failure(
            FailureReason::SetupFailed,
            format!("The set-up command failed: {detail}"),
            &advice,
        ))
    }

    fn explain(&self, stage: &Stage<'_>, fault: &Fault) -> Failure {
        let runtime = stage.runtime;
        let raise = |flag: &str| {
            format!("If it needs longer, restart the daemon on {} with a higher {flag}", self.machine_name())
        };
        let advice = match fault.reason {
            FailureReason::Stalled => raise("--stall-timeout or --tool-timeout"),
            FailureReason::Timeout => raise("--agent-timeout"),
            FailureReason::BudgetExceeded => "`muster budget list` shows what is left".to_owned(),
            reason => {
                let mut failure = runtime.cli.explain(fault, self.machine_name(), &self.retry_command());
                if let Some(advice) = stage
                    .enclosure
                    .lacking
                    .advice(reason == FailureReason::LoginRejected, self.machine_name())
                {
                    failure.next_step += &format!(" {advice}");
                }
                return failure;
            }
        };
        Failure {
            reason: fault.reason,
            message: format!("{} was stopped: {}", runtime.cli.name, fault.detail),
            next_step: format!("Its work is kept; `{}` goes on from there. {advice}.", self.retry_command()),
        }
    }
}

fn note_instructions(place: &mut Place, instructions: &str, resumed: bool) {
    let latest = digest(instructions);
    let earlier = place.memory.instructions.take().map(|told| told.first).unwrap_or_default();
    place.memory.instructions =
        Some(Instructions { first: if resumed { earlier } else { latest.clone() }, latest });
}

fn paragraphs(texts: [&str; 2]) -> String {
    texts.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
}
