//! Where skills come from: archives, Git repositories and the public catalogues.

mod archive;
mod catalogues;
mod git;
mod location;
mod tree;
mod tunnel;

use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use muster_api::{CatalogueSkill, PackedFile, SkillSource};
use url::Url;

use self::catalogues::Download;
use self::location::Location;
pub use self::tree::{Found, NameOf, Several};
use self::tree::{Tree, Wanted};
use crate::network::Network;

/// Less than a client waits, so that the caller hears why.
const PATIENCE: Duration = Duration::from_secs(50);

/// The operator's say in where skills may come from.
#[derive(Debug, Clone)]
pub struct Settings {
    /// Hosts that may be reached although their addresses are not public.
    pub allowed_hosts: Vec<String>,
    pub clawhub: Url,
    pub skills_sh: Url,
    pub github: Url,
}

impl Settings {
    fn network(&self) -> Network<'_> {
        Network::new(&self.allowed_hosts, "--allow-skill-host")
    }
}

impl Default for Settings {
    fn default() -> Self {
        let url = |text| Url::parse(text).expect("a constant URL");
        Self {
            allowed_hosts: Vec::new(),
            clawhub: url("https://clawhub.ai"),
            skills_sh: url("https://skills.sh"),
            github: url("https://github.com"),
        }
    }
}

/// Finds one skill in a source. Every error is a sentence for whoever named that source.
pub struct Importer<'a> {
    pub settings: &'a Settings,
    pub name_of: NameOf,
}

impl Importer<'_> {
    pub async fn fetch(&self, source: &SkillSource) -> Result<Found> {
        let fetched = tokio::time::timeout(PATIENCE, self.download(source)).await;
        fetched.ok().with_context(|| format!("the source took more than {} seconds", PATIENCE.as_secs()))?
    }

    /// An uploaded `.skill` or `.zip`, or a SKILL.md on its own.
    pub async fn unpack(&self, file_name: &str, bytes: Bytes, skill: Option<String>) -> Result<Found> {
        let file_name = file_name.rsplit(['/', '\\']).next().unwrap_or_default();
        let (stem, extension) = file_name.rsplit_once('.').unwrap_or((file_name, ""));
        if extension.eq_ignore_ascii_case("md") {
            let file =
                PackedFile { path: muster_api::SKILL_MD.to_owned(), bytes: bytes.into(), executable: None };
            let folder = if stem.eq_ignore_ascii_case("skill") { "" } else { stem };
            return Ok(Found { folder: folder.to_owned(), files: vec![file] });
        }
        let wanted = Wanted { root_name: stem.to_owned(), skill, ..Wanted::default() };
        self.extract(wanted, || archive::open(bytes)).await
    }

    pub async fn choose(&self, files: Vec<PackedFile>, skill: Option<String>) -> Result<Found> {
        self.extract(Wanted { skill, ..Wanted::default() }, || Ok(files)).await
    }

    async fn download(&self, source: &SkillSource) -> Result<Found> {
        let (network, skill) = (self.settings.network(), source.skill.clone());
        let repository = match Location::parse(&source.url, self.settings)? {
            Location::Repository(repository) => repository,
            Location::Archive(url) => {
                let bytes = network.read(url.clone()).await?;
                return self.unpack(url.path(), bytes, skill).await;
            }
            Location::ClawHub { owner, slug } => {
                match catalogues::download(&network, self.settings, owner.as_deref(), &slug).await? {
                    Download::Archive(bytes) => {
                        return self.unpack(&format!("{slug}.zip"), bytes, skill).await;
                    }
                    Download::Elsewhere(repository) => repository,
                }
            }
        };
        let (copy, below) = git::fetch(&network, &repository).await?;
        let wanted = Wanted { root_name: repository.name(), below, skill: skill.or(repository.skill) };
        self.extract(wanted, || copy.open()).await
    }

    async fn extract<T: Tree>(
        &self,
        wanted: Wanted,
        open: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<Found> {
        let name_of = self.name_of;
        tokio::task::spawn_blocking(move || tree::extract(&mut open()?, &wanted, name_of)).await?
    }
}

/// Asks both catalogues, and fails only if neither answers.
pub async fn search(settings: &Settings, text: &str) -> Result<Vec<CatalogueSkill>> {
    catalogues::search(&settings.network(), settings, text).await
}
