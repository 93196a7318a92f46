use anyhow::Result;
use muster_api::{Skill, SkillSummary};

use crate::output::{Details, IdStyle, JsonByDefault, Table, TableByDefault, human};
use crate::session::Session;

pub async fn list(ids: IdStyle, output: TableByDefault, session: &Session<'_>) -> Result<()> {
    let skills = session.client.skills().await?;
    let table = async {
        let mut table = Table::new(["ID", "NAME", "VERSION", "AGENTS", "DESCRIPTION"]);
        for skill in &skills {
            let (name, description) = (skill.name.clone(), skill.description.clone());
            table.row([ids.of(skill.id), name, skill.version.to_string(), agents(skill), description]);
        }
        table.print_or("No skills. Bring one in with `muster skill import --file FOLDER` or `--url URL`.")
    };
    output.show(&skills, table).await
}

pub async fn one(skill: &Skill, output: JsonByDefault) -> Result<()> {
    output.show(skill, details(skill)).await
}

pub async fn details(Skill { summary, content, files }: &Skill) -> Result<()> {
    Details::default()
        .field("Name", &summary.name)
        .field("ID", summary.id)
        .field("Version", format!("{}, {}", summary.version, human::when(summary.updated_at)))
        .optional("Source", summary.source.as_ref().map(|source| &source.url))
        .field("Agents", agents(summary))
        .field("Description", &summary.description)
        .field("Files", Vec::from_iter(files.iter().map(|file| file.path.as_str())).join("\n"))
        .field("SKILL.md", content)
        .print()
}

pub fn agents(skill: &SkillSummary) -> String {
    Vec::from_iter(skill.used_by.iter().map(|agent| agent.name.as_str())).join(", ")
}
