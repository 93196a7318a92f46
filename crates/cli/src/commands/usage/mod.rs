mod price;
mod report;
mod week;

use anyhow::Result;
use clap::{Args, Subcommand};
use muster_api::{UsageDimension, UsageQuery};

use crate::flags::{self, one_of};
use crate::output::{CsvFile, TableByDefault};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show what runs have spent, in all and broken down
    Report {
        /// What a row stands for
        #[arg(long, default_value = "agent", value_parser = one_of::<UsageDimension>(&UsageDimension::NAMES[1..]))]
        by: UsageDimension,
        #[command(flatten)]
        filter: Filter,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// List the runs that a report adds up, newest first
    Runs {
        /// How many to list, up to 1,000
        #[arg(long, value_name = "N", default_value = "50")]
        limit: u32,
        /// How many to skip
        #[arg(long, value_name = "N", default_value = "0")]
        offset: u32,
        #[command(flatten)]
        filter: Filter,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Show what the agents did in a week
    Week(week::Args),
    /// Write usage as CSV
    Export {
        /// What a row stands for
        #[arg(long, default_value = "run", value_parser = one_of::<UsageDimension>(UsageDimension::NAMES))]
        by: UsageDimension,
        #[command(flatten)]
        file: CsvFile,
        #[command(flatten)]
        filter: Filter,
    },
    /// The prices that estimate a cost where a CLI reports none
    #[command(subcommand)]
    Price(price::Command),
}

#[derive(Args)]
pub struct Filter {
    /// The first day, as YYYY-MM-DD or today-7; 29 days before --to if not given
    #[arg(long, value_name = "DAY")]
    from: Option<String>,
    /// The last day; today if not given
    #[arg(long, value_name = "DAY")]
    to: Option<String>,
    #[command(flatten)]
    zone: Zone,
    /// Only this agent's runs
    #[arg(long)]
    agent: Option<String>,
    /// Only the runs of this project
    #[arg(long)]
    project: Option<String>,
    /// Only the runs that this member caused
    #[arg(long)]
    person: Option<String>,
}

#[derive(Args)]
struct Zone {
    /// Where days begin, such as Europe/Paris; this computer's time zone if not given
    #[arg(long)]
    timezone: Option<String>,
}

impl Zone {
    fn name(&self) -> Option<String> {
        self.timezone.clone().or_else(|| jiff::tz::TimeZone::system().iana_name().map(str::to_owned))
    }

    /// A zone that this computer does not know is left for the server to refuse.
    fn day(&self, text: Option<String>) -> Result<Option<String>> {
        let zone = self.name().and_then(|name| jiff::tz::TimeZone::get(&name).ok());
        text.map(|text| flags::day_in(&text, &zone.unwrap_or(jiff::tz::TimeZone::UTC))).transpose()
    }
}

impl Filter {
    async fn query(self, session: &Session<'_>) -> Result<UsageQuery> {
        let person = async |name: &str| Ok(muster_api::UserId(session.actors().await?.member(name)?.id.0));
        Ok(UsageQuery {
            from: self.zone.day(self.from)?,
            to: self.zone.day(self.to)?,
            timezone: self.zone.name(),
            agent_id: flags::look_up(self.agent, async |name| session.agent_id(name).await).await?.flatten(),
            project_id: flags::look_up(self.project, async |name| session.project_id(name).await)
                .await?
                .flatten(),
            user_id: flags::look_up(self.person, person).await?.flatten(),
            ..UsageQuery::default()
        })
    }
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    match command {
        Command::Report { by, filter, output } => {
            let report = client.usage(&filter.query(session).await?).await?;
            output.show(&report, async { report::print(&report, by) }).await
        }
        Command::Runs { limit, offset, filter, output } => {
            let query =
                UsageQuery { limit: Some(limit), offset: Some(offset), ..filter.query(session).await? };
            let runs = client.usage_runs(&query).await?;
            output.show(&runs, async { report::print_runs(&runs, offset) }).await
        }
        Command::Week(args) => week::run(args, session).await,
        Command::Export { by, file, filter } => {
            let query = UsageQuery { by: Some(by), ..filter.query(session).await? };
            file.save("usage.csv", client.export_usage(&query)).await
        }
        Command::Price(command) => price::run(command, session).await,
    }
}
