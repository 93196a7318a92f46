use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use muster_api::{ImportOutcome, ImportSkill, ImportStatus, MAX_SKILL_UPLOAD_BYTES, MachineId, OnConflict};

use super::show;
use crate::error::{Exit, Problem};
use crate::flags::one_of;
use crate::output::{self, JsonByDefault, Table, TableByDefault, human};
use crate::resolve::pick;
use crate::session::Session;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("from").required(true))]
pub struct Args {
    /// A folder, a .skill or .zip, or a SKILL.md on its own
    #[arg(long, value_name = "PATH", group = "from")]
    file: Option<PathBuf>,
    /// An address on GitHub, ClawHub or Skills.sh, or of any public Git repository or archive
    #[arg(long, group = "from")]
    url: Option<String>,
    /// One of your machines, to copy a skill that you keep there
    #[arg(long, group = "from", requires = "skill")]
    machine: Option<String>,
    /// The name or folder of the skill to take, where there are several
    #[arg(long, value_name = "NAME")]
    skill: Option<String>,
    /// What to do if a skill of that name exists
    #[arg(long, value_name = "ACTION", default_value = "fail", value_parser = one_of::<OnConflict>(OnConflict::NAMES))]
    on_conflict: OnConflict,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let mut import = ImportSkill {
        url: args.url,
        skill: args.skill,
        on_conflict: Some(args.on_conflict),
        ..Default::default()
    };
    if let Some((machine, wanted)) = args.machine.zip(import.skill.as_mut()) {
        let machine = machine_id(&machine, session).await?;
        if let Some(named) =
            client.machine_skills(machine).await?.into_iter().find(|skill| skill.name == *wanted)
        {
            *wanted = named.path;
        }
        import.machine_id = Some(machine);
    }
    let outcome = match args.file {
        Some(folder) if folder.is_dir() => {
            import.files = Some(muster_daemon::pack_skill(&folder)?);
            client.import_skill(&import).await?
        }
        Some(file) => {
            let bytes = read(&file).with_context(|| format!("cannot read {}", file.display()))?;
            client
                .upload_skill(&file.file_name().unwrap_or_default().to_string_lossy(), bytes, &import)
                .await?
        }
        None => client.import_skill(&import).await?,
    };
    args.output.show(&outcome, report(&outcome)).await?;
    let Some(error) = outcome.error else { return Ok(()) };
    let problem = Problem::new(error);
    bail!(match (outcome.status, &outcome.choices[..]) {
        (ImportStatus::Conflict, _) => problem.hint("Pass --on-conflict overwrite, rename or skip."),
        (_, []) => problem.hint("Pass --on-conflict rename to keep both.").exit(Exit::Denied),
        (_, choices) =>
            problem.hint(format!("Pass --skill with one of: {}", choices.join(", "))).exit(Exit::Invalid),
    })
}

pub async fn search(text: &str, output: JsonByDefault, session: &Session<'_>) -> Result<()> {
    let found = session.client.search_skills(text).await?;
    let table = async {
        let mut table = Table::new(["NAME", "URL", "INSTALLS", "DESCRIPTION"]);
        for skill in found.iter().cloned() {
            table.row([
                skill.name,
                skill.url,
                skill.install_count.map(human::number).unwrap_or_default(),
                skill.description,
            ]);
        }
        table.print_or("No skill matches.")
    };
    output.show(&found, table).await
}

pub async fn on_machine(machine: &str, output: TableByDefault, session: &Session<'_>) -> Result<()> {
    let found = session.client.machine_skills(machine_id(machine, session).await?).await?;
    let table = async {
        let mut table = Table::new(["NAME", "FOLDER", "DESCRIPTION"]);
        found.iter().cloned().for_each(|skill| table.row([skill.name, skill.path, skill.description]));
        table.print_or("No skills are in ~/.agents/skills or an agent CLI's own skills folder there.")
    };
    output.show(&found, table).await
}

async fn machine_id(reference: &str, session: &Session<'_>) -> Result<MachineId> {
    Ok(pick(reference, session.client.machines().await?)?.id)
}

fn read(file: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(file)?.take(MAX_SKILL_UPLOAD_BYTES as u64).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() < MAX_SKILL_UPLOAD_BYTES,
        "it is over the limit of {} MiB",
        MAX_SKILL_UPLOAD_BYTES >> 20
    );
    Ok(bytes)
}

async fn report(outcome: &ImportOutcome) -> Result<()> {
    match (&outcome.skill, &outcome.reason) {
        (Some(skill), _) => show::details(skill).await?,
        (None, Some(reason)) if outcome.error.is_none() => output::note(format!("Skipped: {reason}.")),
        (None, _) => {}
    }
    Ok(())
}
