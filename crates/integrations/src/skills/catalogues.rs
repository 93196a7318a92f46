//! ClawHub, which hosts skills, and Skills.sh, which lists ones that are on GitHub.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use muster_api::CatalogueSkill;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::Settings;
use super::location::{Repository, join};
use crate::network::Network;

const RESULTS_EACH: usize = 20;
const SEARCH_PATIENCE: Duration = Duration::from_secs(10);

pub enum Download {
    Archive(Bytes),
    /// ClawHub only vouches for this commit.
    Elsewhere(Repository),
}

pub async fn download(
    network: &Network<'_>,
    settings: &Settings,
    owner: Option<&str>,
    slug: &str,
) -> Result<Download> {
    #[derive(Deserialize)]
    struct Handoff {
        repo: String,
        commit: String,
        path: String,
    }
    let mut url = join(&settings.clawhub, &["api", "v1", "download"]);
    url.query_pairs_mut().append_pair("slug", slug).extend_pairs(owner.map(|owner| ("ownerHandle", owner)));
    let bytes = network.read(url).await?;
    let Ok(Handoff { repo, commit, path }) = serde_json::from_slice(&bytes) else {
        return Ok(Download::Archive(bytes));
    };
    let folder = path.split('/').filter(|part| !matches!(*part, "" | "."));
    let place = Vec::from_iter([commit.as_str()].into_iter().chain(folder));
    Ok(Download::Elsewhere(Repository::new(join(&settings.github, &Vec::from_iter(repo.split('/'))), &place)))
}

/// The two catalogues' results in turn, as each is in its own order of relevance.
pub async fn search(network: &Network<'_>, settings: &Settings, text: &str) -> Result<Vec<CatalogueSkill>> {
    let lists = match tokio::join!(clawhub(network, settings, text), skills_sh(network, settings, text)) {
        (Err(one), Err(other)) => bail!("no catalogue answered: {one}; {other}"),
        (one, other) => {
            [one, other].map(|list| list.inspect_err(|error| tracing::warn!(%error, "a skill search failed")))
        }
    };
    let ranked = lists.into_iter().flatten().flat_map(|list| list.into_iter().take(RESULTS_EACH).enumerate());
    let mut ranked = Vec::from_iter(ranked);
    ranked.sort_by_key(|(rank, _)| *rank);
    Ok(ranked.into_iter().map(|(_, skill)| skill).collect())
}

async fn clawhub(network: &Network<'_>, settings: &Settings, text: &str) -> Result<Vec<CatalogueSkill>> {
    #[derive(Deserialize)]
    struct Reply {
        results: Vec<Hit>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Hit {
        slug: String,
        display_name: Option<String>,
        summary: Option<String>,
        owner_handle: Option<String>,
        /// It also lists what is on Skills.sh, and has no download for those.
        source: Option<String>,
    }
    let site = Settings::default().clawhub;
    let skill = |hit: Hit| CatalogueSkill {
        url: match &hit.owner_handle {
            Some(owner) => join(&site, &[owner, "skills", &hit.slug]).into(),
            None => join(&site, &[&hit.slug]).into(),
        },
        name: hit.display_name.unwrap_or(hit.slug),
        source: "clawhub.ai".to_owned(),
        repo: None,
        install_count: None,
        github_stars: None,
        description: hit.summary.unwrap_or_default(),
    };
    let mut url = join(&settings.clawhub, &["api", "v1", "search"]);
    url.query_pairs_mut().append_pair("nonSuspiciousOnly", "true");
    let reply: Reply = ask(network, url, text).await?;
    let hosted =
        reply.results.into_iter().filter(|hit| hit.source.as_deref().is_none_or(|it| it == "clawhub"));
    Ok(hosted.map(skill).collect())
}

async fn skills_sh(network: &Network<'_>, settings: &Settings, text: &str) -> Result<Vec<CatalogueSkill>> {
    #[derive(Deserialize)]
    struct Reply {
        skills: Vec<Hit>,
    }
    #[derive(Deserialize)]
    struct Hit {
        /// `owner/repository/skill`, for a skill that is on GitHub.
        id: String,
        name: String,
        source: Option<String>,
        installs: Option<u64>,
    }
    let site = Settings::default().skills_sh;
    let skill = |hit: Hit| {
        let path = <[&str; 3]>::try_from(Vec::from_iter(hit.id.split('/'))).ok()?;
        Some(CatalogueSkill {
            url: join(&site, &path).into(),
            name: hit.name,
            source: "skills.sh".to_owned(),
            repo: hit.source,
            install_count: hit.installs,
            github_stars: None,
            description: String::new(),
        })
    };
    let reply: Reply = ask(network, join(&settings.skills_sh, &["api", "search"]), text).await?;
    Ok(reply.skills.into_iter().filter_map(skill).collect())
}

async fn ask<T: DeserializeOwned>(network: &Network<'_>, mut url: Url, text: &str) -> Result<T> {
    let host = url.host_str().unwrap_or_default().to_owned();
    url.query_pairs_mut().append_pair("q", text).append_pair("limit", &RESULTS_EACH.to_string());
    let reply = tokio::time::timeout(SEARCH_PATIENCE, network.read(url)).await;
    let reply = reply.with_context(|| format!("{host} took too long"))??;
    serde_json::from_slice(&reply)
        .with_context(|| format!("{host} answered in a form that Muster does not know"))
}
