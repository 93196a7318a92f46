//! A run's instructions and skills, in the form that its CLI takes them.

use std::path::PathBuf;

use anyhow::Result;
use muster_api::daemon::Progress;
use muster_api::{Given, InstructionFile};
use muster_drivers::{Account, Brief, Cli, ListedSkill, SkillRoute};
use sha2::{Digest, Sha256};

use super::Run;
use super::place::Place;
use crate::process::inherited_env;
use crate::sandbox::Enclosure;
use crate::skills::{self, Placed};

pub struct Equipment {
    pub brief: Brief,
    /// Where the run's skills are, if it has any.
    pub skills: Option<PathBuf>,
}

impl Run<'_> {
    pub(super) async fn equip(&self, place: &Place, cli: &Cli, enclosure: &Enclosure) -> Result<Equipment> {
        let (order, root) = (self.order, place.skills_dir());
        let mut brief = Brief::new(cli, &place.work_dir(), &order.instructions, &order.custom_args);
        let mut placed = Vec::new();
        if !order.skills.is_empty() || root.exists() {
            placed = self.place_skills(place, cli).await?;
            let folders: Vec<_> = placed.iter().map(|skill| skill.path.as_path()).collect();
            let is_found = match cli.skills {
                SkillRoute::Named => true,
                SkillRoute::Home(directory) => enclosure.link_skills(directory.as_ref(), &root, &folders)?,
                SkillRoute::Listed => false,
            };
            if !is_found {
                brief.list_skills(placed.iter().map(|Placed { name, description, path, .. }| ListedSkill {
                    name,
                    description,
                    folder: path,
                }));
            }
        }
        let hashed = |(name, content): &(&str, Vec<u8>)| InstructionFile {
            path: (*name).to_owned(),
            sha256: hex::encode(Sha256::digest(content)),
        };
        let skills = (!placed.is_empty()).then_some(root);
        self.reporter.report(Progress::Given(Given {
            instruction_files: brief.files.iter().map(hashed).collect(),
            skill_paths: placed.iter().map(|skill| skill.path.to_string_lossy().into_owned()).collect(),
            skills: placed.into_iter().map(|skill| skill.given).collect(),
        }));
        Ok(Equipment { brief, skills })
    }

    /// The repository's skills and the user's own keep their names.
    async fn place_skills(&self, place: &Place, cli: &Cli) -> Result<Vec<Placed>> {
        let account = Account { home: &std::env::home_dir().unwrap_or_default(), env: &inherited_env() };
        let users =
            cli.shared.iter().filter(|path| path.ends_with("skills")).map(|path| cli.locate(account, path).1);
        let others = cli.repository_skills.iter().map(|path| place.work_dir().join(path)).chain(users);
        let taken = others.flat_map(|directory| skills::names_in(&directory)).collect();
        let into = cli.skills_dir(&place.skills_dir());
        skills::place(self.workspace, self.client, &self.order.skills, &into, taken).await
    }
}
