//! An agent's standing instructions, with whatever its CLI would not find by itself.

use std::io::Read;
use std::path::Path;

use crate::{Cli, Driver, untrusted};

pub const INSTRUCTION_FILE_BYTES: u64 = 1 << 20;
/// A repository's rules for any agent.
const COMMON_FILES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const APPEND_FLAG: &str = "--append-system-prompt";

#[derive(Debug)]
pub struct Brief {
    pub instructions: String,
    /// What is left of the agent's arguments.
    pub custom_args: Vec<String>,
    /// The repository's instruction files that reach the model, with their content.
    pub files: Vec<(&'static str, Vec<u8>)>,
}

/// A skill that the CLI has no way to find.
pub struct ListedSkill<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub folder: &'a Path,
}

impl Brief {
    pub fn new(cli: &Cli, checkout: &Path, instructions: &str, custom_args: &[String]) -> Self {
        let mut brief = Self {
            instructions: instructions.to_owned(),
            custom_args: custom_args.to_vec(),
            files: Vec::new(),
        };
        if cli.driver != Driver::Command {
            brief.take_appended();
            brief.add_files(cli, checkout);
        }
        brief
    }

    pub fn list_skills<'a>(&mut self, skills: impl IntoIterator<Item = ListedSkill<'a>>) {
        let line = |skill: ListedSkill<'_>| {
            format!("\n- {} ({}): {}", skill.name, skill.folder.join("SKILL.md").display(), skill.description)
        };
        let list: String = skills.into_iter().map(line).collect();
        if !list.is_empty() {
            self.add(&format!("Your skills. Read the file of one that fits the work:\n{list}"));
        }
    }

    /// Passed on, the flag would replace the instructions, or be unknown to the CLI.
    fn take_appended(&mut self) {
        let mut args = std::mem::take(&mut self.custom_args).into_iter();
        while let Some(arg) = args.next() {
            match arg.strip_prefix(APPEND_FLAG) {
                Some("") => self.add(&args.next().unwrap_or_default()),
                Some(joined) if joined.starts_with('=') => self.add(&joined[1..]),
                _ => self.custom_args.push(arg),
            }
        }
    }

    fn add_files(&mut self, cli: &Cli, checkout: &Path) {
        let Ok(checkout) = untrusted::open_dir(checkout) else { return };
        let read = |name: &'static str| {
            let mut bytes = Vec::new();
            untrusted::open(&checkout, name)
                .ok()?
                .take(INSTRUCTION_FILE_BYTES)
                .read_to_end(&mut bytes)
                .ok()?;
            Some((name, bytes))
        };
        self.files = cli.reads.iter().filter_map(|choices| choices.split('|').find_map(read)).collect();
        for (name, bytes) in COMMON_FILES.into_iter().filter_map(read) {
            let text = String::from_utf8_lossy(&bytes);
            let says = text.trim_start_matches('\u{feff}').trim();
            if !matches!(says, "" | "@AGENTS.md") && self.files.iter().all(|(_, known)| *known != bytes) {
                self.add(&format!("The repository's {name}:\n\n{says}"));
                self.files.push((name, bytes));
            }
        }
    }

    fn add(&mut self, paragraph: &str) {
        if !self.instructions.is_empty() {
            self.instructions.push_str("\n\n");
        }
        self.instructions.push_str(paragraph);
    }
}

/// For a conversation that keeps the instructions that it began with.
pub fn replacement(instructions: &str) -> String {
    format!("These instructions replace your earlier ones:\n\n{instructions}")
}
