//! The variables that pass from the daemon into a sandbox, and those that keep tools inside it.

use std::path::Path;

use super::toolchains::ROOT_VARIABLES;
use crate::process::Env;

const BASICS: &str = "\
    PATH USER LOGNAME SHELL TERM TZ LANG LANGUAGE LC_* NO_COLOR DO_NOT_TRACK GIT_CONFIG_NOSYSTEM \
    RUSTUP_TOOLCHAIN RUSTUP_AUTO_INSTALL PYENV_VERSION GOFLAGS GOTOOLCHAIN GOPRIVATE GONOSUMDB";
pub const PROXIES: &str = "HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy";
pub const PROXY_EXCEPTIONS: &str = "NO_PROXY no_proxy";
/// Each names a file or directory, which the run may then read.
pub const CERTIFICATES: &str = "\
    SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE \
    PIP_CERT GIT_SSL_CAINFO CARGO_HTTP_CAINFO CODEX_CA_CERTIFICATE";
/// Each names a host, which a strict run may then reach.
pub const REGISTRIES: &str = "NPM_CONFIG_REGISTRY npm_config_registry COREPACK_NPM_REGISTRY PIP_INDEX_URL \
                              PIP_EXTRA_INDEX_URL UV_DEFAULT_INDEX GOPROXY GOSUMDB RUSTUP_DIST_SERVER";
/// Package caches, by the variable that moves each.
const CACHES: [(&str, &str); 6] = [
    ("CARGO_HOME", "cargo"),
    ("RUSTUP_HOME", "rustup"),
    ("npm_config_cache", "npm"),
    ("GOMODCACHE", "go"),
    ("GRADLE_USER_HOME", "gradle"),
    ("XDG_CACHE_HOME", "other"),
];

/// What every sandboxed process gets of the daemon's environment.
pub fn basics(env: &Env) -> Env {
    let names = [BASICS, PROXIES, PROXY_EXCEPTIONS, CERTIFICATES, REGISTRIES]
        .into_iter()
        .flat_map(str::split_whitespace);
    select(env, names.chain(ROOT_VARIABLES))
}

/// A name that ends in `*` stands for all that begin so.
pub fn select<'a>(env: &Env, names: impl IntoIterator<Item = &'a str>) -> Env {
    let names: Vec<_> = names.into_iter().collect();
    let is_named = |variable: &str| {
        names
            .iter()
            .any(|name| name.strip_suffix('*').map_or(variable == *name, |start| variable.starts_with(start)))
    };
    env.iter().filter(|(name, _)| is_named(name)).map(|(name, value)| (name.clone(), value.clone())).collect()
}

pub fn values<'a>(env: &'a Env, names: &'a str) -> impl Iterator<Item = &'a str> {
    names.split_whitespace().filter_map(|name| env.get(name)).map(String::as_str)
}

pub fn private_places(home: &Path, cache: &Path, temporary: &Path) -> Env {
    let caches = CACHES.map(|(variable, name)| (variable, cache.join(name).display().to_string()));
    let (home, temporary) = (home.display(), temporary.display());
    // Java reads neither HOME nor TMPDIR.
    let java = ("JAVA_TOOL_OPTIONS", format!("\"-Duser.home={home}\" \"-Djava.io.tmpdir={temporary}\""));
    caches
        .into_iter()
        .chain([("HOME", home.to_string()), java])
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}
