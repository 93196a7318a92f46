//! `ask` and `blocked`: how a run hands its issue back to a person.

use anyhow::{Result, ensure};
use muster_api::{Ask, RunStatement};
use muster_client::Client;

use crate::error::Problem;
use crate::session::Session;
use crate::settings::Settings;
use crate::text_flags::read_stdin;
use crate::{env, output};

#[derive(clap::Args)]
pub struct Args {
    /// What the person needs to know, in Markdown; `-` reads it from stdin
    text: String,
}

#[derive(clap::Args)]
pub struct AskArgs {
    #[command(flatten)]
    question: Args,
    /// An answer that can be given with one click; may be repeated
    #[arg(long, value_name = "ANSWER", allow_hyphen_values = true)]
    option: Vec<String>,
}

impl Args {
    fn statement(self) -> Result<RunStatement> {
        let text = if self.text == "-" { read_stdin()?.trim_end().to_owned() } else { self.text };
        Ok(RunStatement { text })
    }
}

pub async fn ask(args: AskArgs, settings: &Settings) -> Result<()> {
    run_client(settings)
        .await?
        .ask(&Ask { text: args.question.statement()?.text, options: args.option })
        .await?;
    output::print("Your question is posted. End your turn now: you will be woken with the answer.")
}

pub async fn blocked(args: Args, settings: &Settings) -> Result<()> {
    run_client(settings).await?.declare_blocked(&args.statement()?).await?;
    output::print("Your reason is posted. End your turn now: you will be woken when a person replies.")
}

async fn run_client(settings: &Settings) -> Result<Client> {
    ensure!(
        env::inside_run(),
        Problem::new("only an agent can use this command, during its run")
            .hint("Use `muster issue comment add` or `muster issue status`.")
    );
    Ok(Session::open(settings).await?.client)
}
