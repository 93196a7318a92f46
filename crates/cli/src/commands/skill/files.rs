use anyhow::{Context, Result};
use clap::Subcommand;
use muster_api::{PutSkillFile, SkillFile};

use crate::error::{Exit, Problem};
use crate::output::{self, IdStyle, JsonByDefault, Table, TableByDefault, human};
use crate::session::Session;
use crate::text_flags::text_flags;

text_flags!(Content, "content", "The file's text");

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List a skill's files
    List {
        /// The skill's name or id
        skill: String,
        #[command(flatten)]
        output: TableByDefault,
    },
    /// Add or replace a text file
    Upsert(UpsertArgs),
    /// Remove a file
    Delete {
        /// The skill's name or id
        skill: String,
        /// The file's path or id
        file: String,
    },
}

#[derive(clap::Args)]
pub struct UpsertArgs {
    /// The skill's name or id
    skill: String,
    /// Where it lies in the skill's folder
    #[arg(long)]
    path: String,
    #[command(flatten)]
    content: Content,
    /// By default a new file is executable if it starts with #!
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    executable: Option<bool>,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn run(command: Command, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    match command {
        Command::List { skill, output } => {
            let files = client.skill_files(session.skill_id(&skill).await?).await?;
            output.show(&files, table(&files)).await
        }
        Command::Upsert(UpsertArgs { skill, path, content, executable, output }) => {
            let file =
                PutSkillFile { path, content: content.source().literal()?, executable, ..Default::default() };
            let file = client.put_skill_file(session.skill_id(&skill).await?, &file).await?;
            output.show(&file, table(std::slice::from_ref(&file))).await
        }
        Command::Delete { skill, file: reference } => {
            let skill = session.skill_id(&skill).await?;
            let mut files = client.skill_files(skill).await?.into_iter();
            let file = files.find(|file| file.path == reference || reference.parse() == Ok(file.id));
            let file = file.with_context(|| {
                let problem = Problem::new(format!("the skill has no file {reference}")).exit(Exit::NotFound);
                problem.hint("See them with `muster skill files list`.")
            })?;
            client.delete_skill_file(skill, file.id).await?;
            output::note(format!("Removed {}.", file.path));
            Ok(())
        }
    }
}

async fn table(files: &[SkillFile]) -> Result<()> {
    let mut table = Table::new(["ID", "PATH", "BYTES", "KIND", "CHANGED"]);
    for file in files {
        let kind = match file {
            SkillFile { executable: true, .. } => "executable",
            SkillFile { binary: true, .. } => "binary",
            _ => "text",
        };
        let (id, size) = (IdStyle { full: true }.of(file.id), human::number(file.size));
        table.row([id, file.path.clone(), size, kind.to_owned(), human::when(file.updated_at)]);
    }
    table.print_or("The skill has only its SKILL.md.")
}
