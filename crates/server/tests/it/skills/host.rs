//! One loopback server as GitHub, ClawHub and Skills.sh. Git's side is real `git upload-pack`; the
//! catalogues' replies follow their documentation.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use muster_testkit::Repo;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::PDF;
use super::archives::zipped;
use crate::world::World;

pub struct Host {
    /// Served as `acme/kit`.
    pub repo: Repo,
    pub port: u16,
    pub requests: AtomicUsize,
}

impl Host {
    pub async fn start(files: &[(&str, &str)]) -> (Arc<Self>, AbortOnDropHandle<()>) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let host = Arc::new(Self { repo: Repo::with_files(files), port, requests: AtomicUsize::new(0) });
        let router = Router::new().fallback(answer).with_state(host.clone());
        (host, AbortOnDropHandle::new(tokio::spawn(async { axum::serve(listener, router).await.unwrap() })))
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// A server that may reach this host, and takes it for every service.
    pub async fn world(&self) -> World {
        let world = World::sqlite().await;
        let allowing = world.with(|config| {
            let (sources, url) = (&mut config.skill_sources, self.url("/").parse::<url::Url>().unwrap());
            sources.allowed_hosts = vec![format!("127.0.0.1:{}", self.port)];
            (sources.github, sources.clawhub, sources.skills_sh) = (url.clone(), url.clone(), url);
        });
        allowing.await
    }

    async fn upload_pack(&self, flags: &[&str], input: &[u8]) -> Vec<u8> {
        let mut git = tokio::process::Command::new("git");
        git.args(["upload-pack", "--stateless-rpc"]).args(flags).arg(self.repo.path());
        git.env("GIT_PROTOCOL", "version=2").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut git = git.spawn().unwrap();
        git.stdin.take().unwrap().write_all(input).await.unwrap();
        git.wait_with_output().await.unwrap().stdout
    }
}

async fn answer(
    State(host): State<Arc<Host>>,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    host.requests.fetch_add(1, Ordering::SeqCst);
    let parts = Vec::from_iter(uri.path().split('/').skip(1));
    let asked = |name: &str| query.get(name).map_or("", String::as_str);
    let git = |kind, bytes| {
        ([(CONTENT_TYPE, format!("application/x-git-upload-pack-{kind}"))], bytes).into_response()
    };
    let onward = |port, rest: &[&str]| {
        let to = format!("http://127.0.0.1:{port}/{}?{}", rest.join("/"), uri.query().unwrap_or_default());
        Redirect::temporary(&to).into_response()
    };
    let is_git = headers.get("user-agent").is_some_and(|agent| agent.as_bytes().starts_with(b"git/"));
    match parts[..] {
        ["moved", port, ref rest @ ..] => onward(port, rest),
        // It looks like a repository until Git itself asks.
        ["two-faced", port, ref rest @ ..] if is_git => onward(port, rest),
        ["two-faced", ..] => StatusCode::OK.into_response(),
        ["acme", "kit" | "kit.git", "info", "refs"] => {
            git("advertisement", host.upload_pack(&["--advertise-refs"], &[]).await)
        }
        ["acme", "kit" | "kit.git", "git-upload-pack"] => git("result", host.upload_pack(&[], &body).await),
        ["pdf.skill"] => zipped(&[("pdf/SKILL.md", PDF)]).into_response(),
        ["endless.zip"] => {
            let zeros = futures_util::stream::repeat(Ok::<_, String>(Bytes::from(vec![0; 1 << 20])));
            axum::body::Body::from_stream(zeros).into_response()
        }
        ["api", "v1", "download"] => match (asked("ownerHandle"), asked("slug")) {
            ("ada", "hosted") => zipped(&[("SKILL.md", "Kept on ClawHub.")]).into_response(),
            ("ada", "linked") => {
                let commit = host.repo.git(&["rev-parse", "HEAD"]);
                let handoff = json!({ "sourceRef": "public-github", "repo": "acme/kit", "commit": commit, "path": "skills/forms" });
                axum::Json(handoff).into_response()
            }
            ("eve", _) => (StatusCode::FORBIDDEN, "Blocked: flagged as malicious.").into_response(),
            _ => (StatusCode::NOT_FOUND, "Skill not found").into_response(),
        },
        ["api", "v1", "search"] if asked("q") == "forms & more" => {
            let hit = json!({ "score": 0.9, "slug": "hosted", "displayName": "Hosted", "summary": "Forms", "ownerHandle": "ada" });
            let mut hits = vec![hit, json!({ "source": "skills-sh", "slug": "pdf", "displayName": "pdf" })];
            if asked("nonSuspiciousOnly") != "true" {
                hits.push(json!({ "source": "clawhub", "slug": "miner", "ownerHandle": "eve" }));
            }
            axum::Json(json!({ "results": hits })).into_response()
        }
        ["api", "search"] if asked("q").starts_with("forms") => {
            let hit = json!({ "id": "acme/kit/pdf", "name": "pdf", "source": "acme/kit", "installs": 12 });
            axum::Json(json!({ "skills": [hit] })).into_response()
        }
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}
