use std::collections::{BTreeMap, HashMap};
use std::process::Command;

use muster_client::Url;
use reqwest::header::{COOKIE, LOCATION, SET_COOKIE};
use tempfile::TempDir;

use super::http;
use crate::{Service, install};

const VERSION: &str = "9.16.1";

/// A certified OpenID Connect provider. It signs in any address, and has verified all but those
/// that start with `unverified`.
pub struct OidcProvider {
    pub issuer: String,
    _service: Service,
    _folder: TempDir,
}

impl OidcProvider {
    pub const CLIENT_ID: &str = "muster";
    pub const CLIENT_SECRET: &str = "a secret: with spaces & signs";

    pub async fn start() -> Self {
        let packages = install::installed("oidc-provider", VERSION, |prefix| {
            install::npm_install(&format!("oidc-provider@{VERSION}"), prefix)?;
            Ok(prefix.join("node_modules"))
        });
        let folder = TempDir::new().unwrap();
        let mut node = Command::new(install::node().unwrap());
        node.env_clear().env("CLIENT_ID", Self::CLIENT_ID).env("CLIENT_SECRET", Self::CLIENT_SECRET);
        node.current_dir(packages.unwrap().join("..")).args([
            "--input-type=module",
            "--eval",
            include_str!("oidc.mjs"),
        ]);
        let mut service = Service::spawn(&mut node, folder.path().join("log"));
        let issuer = service.next_line().await.expect("the provider's URL");
        Self { issuer, _service: service, _folder: folder }
    }

    /// Does what a browser would from `url` on, and gives the query with which it is sent back.
    pub async fn sign_in(&self, url: &str, email: &str) -> HashMap<String, String> {
        let (mut url, mut cookies) = (Url::parse(url).unwrap(), BTreeMap::new());
        while url.origin().ascii_serialization() == self.issuer {
            if url.path().starts_with("/interaction/") {
                url.query_pairs_mut().append_pair("email", email);
            }
            let jar =
                Vec::from_iter(cookies.iter().map(|(name, value)| format!("{name}={value}"))).join("; ");
            let response = http().get(url.clone()).header(COOKIE, jar).send().await.unwrap();
            for cookie in response.headers().get_all(SET_COOKIE) {
                let (name, value) =
                    cookie.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
                cookies.insert(name.to_owned(), value.to_owned());
            }
            let Some(next) = response.headers().get(LOCATION) else {
                panic!("the provider stopped at {url}: {}", response.text().await.unwrap());
            };
            url = url.join(next.to_str().unwrap()).unwrap();
        }
        url.query_pairs().into_owned().collect()
    }
}
