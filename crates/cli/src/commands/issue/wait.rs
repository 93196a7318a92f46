//! Blocks until an issue has a status.
//!
//! It reads the log's changes of status, not the issue, so it sees a status that lasts an instant, and a
//! new connection resumes where the lost one ended.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use muster_api::daemon::SILENCE_LIMIT;
use muster_api::{Action, Event, EventQuery, Issue, IssueId, LiveFrame, Status, StatusCategory, SubjectType};
use muster_client::Client;
use tokio::time::{sleep, timeout};

use super::Target;
use super::watch::{RETRY_PAUSE, is_transient};
use crate::error::{Exit, Problem};
use crate::output::{self, TableByDefault, Text, human, style};
use crate::session::Session;
use crate::settings::parse_duration;

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 once the issue has one of the statuses, 4 if it is deleted, 6 if it is \
                        done or cancelled instead, and 124 when the time is up."
)]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    /// What to wait for, separated by commas. A built-in status stands for its whole category
    #[arg(long, required = true, value_delimiter = ',')]
    status: Vec<String>,
    /// How long to wait, such as 90s, 30m or 2h; without end if not given
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    output: TableByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let mut wait = Wait::start(&session.client, &args).await?;
    let reached = match args.timeout {
        Some(limit) => timeout(limit, wait.until_reached()).await.ok(),
        None => Some(wait.until_reached().await),
    };
    let Issue { identifier: key, status: last, .. } = &wait.issue;
    let Some(reached) = reached.transpose()? else {
        let limit = human::duration(args.timeout.unwrap_or_default());
        let state = if wait.is_connected { "is still" } else { "cannot be read, and was last" };
        bail!(Problem::new(format!("after {limit}, {key} {state} {last}")).exit(Exit::TimedOut));
    };
    let outcome = serde_json::json!({"reached": reached, "issue": wait.issue});
    args.output.show(&outcome, async { output::print(&reached) }).await
}

struct Wait<'a> {
    client: &'a Client,
    /// As it was last seen.
    issue: Issue,
    statuses: Vec<Status>,
    wanted: Vec<Status>,
    /// The events up to this one have been considered.
    seq: i64,
    is_connected: bool,
}

impl<'a> Wait<'a> {
    /// A server that cannot be reached now is an error: more likely the address is wrong than the server away.
    async fn start(client: &'a Client, args: &Args) -> Result<Self> {
        // The number first, so that no change falls in between.
        let seq = client.events(&EventQuery::default()).await?.seq;
        let (issue, statuses) = tokio::try_join!(client.issue(&args.issue.key), client.statuses())?;
        let wanted = args.status.iter().map(|word| named(&statuses, word)).collect::<Result<_>>()?;
        Ok(Self { client, issue, statuses, wanted, seq, is_connected: true })
    }

    /// The key of the status.
    async fn until_reached(&mut self) -> Result<String> {
        if let Some(reached) = self.judge_issue()? {
            return Ok(reached);
        }
        let wanted = Vec::from_iter(self.wanted.iter().map(|status| &*status.key)).join(" or ");
        note(&format!("{} is {}. Waiting for {wanted}…", self.issue.identifier, self.issue.status));
        loop {
            match self.until_disconnected().await {
                Ok(Some(reached)) => return Ok(reached),
                Err(error) if !is_transient(&error) => return Err(error),
                Ok(None) | Err(_) => {}
            }
            if std::mem::take(&mut self.is_connected) {
                note("The connection is lost. Trying again…");
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn until_disconnected(&mut self) -> Result<Option<String>> {
        let mut frames = self.client.follow_events(&EventQuery { after: Some(self.seq) }).await?;
        while let Some(frame) = timeout(SILENCE_LIMIT, frames.next()).await.unwrap_or(Ok(None))? {
            self.is_connected = true;
            match frame {
                LiveFrame::Events(page) => {
                    for event in page.events {
                        if let Some(reached) = self.consider(event).await? {
                            return Ok(Some(reached));
                        }
                    }
                    self.seq = page.seq;
                }
                // The database has been restored from a backup.
                LiveFrame::Reload => {
                    let seq = self.client.events(&EventQuery::default()).await?.seq;
                    (self.issue, self.seq) = (self.client.issue(&self.issue.id.to_string()).await?, seq);
                    return self.judge_issue();
                }
                LiveFrame::Steps { .. } | LiveFrame::Ping => {}
            }
        }
        Ok(None)
    }

    async fn consider(&mut self, event: Event) -> Result<Option<String>> {
        if (event.subject_type, IssueId(event.subject_id.0)) != (SubjectType::Issue, self.issue.id) {
            return Ok(None);
        }
        let deleted = Problem::new(format!("{} was deleted", self.issue.identifier)).exit(Exit::NotFound);
        ensure!(event.action != Action::Deleted, deleted);
        if let Some(issue) = event.issue {
            self.issue = issue;
        }
        let entered = event.details.get("to").and_then(|key| key.as_str());
        let Some(key) = entered.filter(|_| event.action == Action::StatusChanged) else { return Ok(None) };
        if self.statuses.iter().all(|status| status.key != key) {
            self.statuses = self.client.statuses().await?;
        }
        note(&format!("{} is {key}.", self.issue.identifier));
        let status = self.statuses.iter().find(|status| status.key == key);
        status.map_or(Ok(None), |status| self.judge(key, status.category))
    }

    fn judge_issue(&self) -> Result<Option<String>> {
        self.judge(&self.issue.status, self.issue.status_category)
    }

    /// A closed issue is not going to get there, unless another closed status of its kind is what is wanted.
    fn judge(&self, key: &str, category: StatusCategory) -> Result<Option<String>> {
        let mut akin = self.wanted.iter().filter(|wanted| wanted.category == category).peekable();
        if category.is_closed() && akin.peek().is_none() {
            bail!(
                Problem::new(format!("{} is {key}, and is not going to change", self.issue.identifier))
                    .hint(format!("To accept that too, add {key} to --status."))
                    .exit(Exit::Closed)
            );
        }
        Ok(akin.any(|wanted| wanted.built_in || wanted.key == key).then(|| key.to_owned()))
    }
}

fn note(text: &str) {
    output::note(Text::styled(style::FAINT, text));
}

/// By key or by name, in any case. A slip must not cost a job its whole time limit.
fn named(statuses: &[Status], word: &str) -> Result<Status> {
    let fold = |text: &str| text.trim().to_lowercase().replace([' ', '-'], "_");
    let by_key = statuses.iter().find(|status| status.key == fold(word));
    let found = by_key.or_else(|| statuses.iter().find(|status| fold(&status.name) == fold(word)));
    found.cloned().with_context(|| {
        let keys = Vec::from_iter(statuses.iter().map(|status| &*status.key)).join(", ");
        Problem::new(format!("--status must be one of {keys}, not {word:?}")).exit(Exit::Invalid)
    })
}
