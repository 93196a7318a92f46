//! This computer's toolchains fetch a dependency and run a test, in both modes, with no grant.

use std::path::PathBuf;

use muster_testkit::Computer;

use super::{Desk, MUSTER, works};

/// How the developer finds and trusts package registries.
const SETTINGS: &str = "\
    PATH PYENV_ROOT RUSTUP_TOOLCHAIN GOPROXY GOSUMDB PIP_INDEX_URL NPM_CONFIG_REGISTRY PIP_CERT \
    SSL_CERT_FILE NODE_EXTRA_CA_CERTS HTTPS_PROXY HTTP_PROXY NO_PROXY";

/// As the developer, whose toolchains another user might be unable to reach, but in a made-up home.
async fn passes(files: &[(&str, &str)], script: &str, proof: &str) {
    for flags in [&[][..], &["--strict"]] {
        let mut desk = Desk { computer: Computer::new(MUSTER) };
        for (name, value) in
            SETTINGS.split_whitespace().filter_map(|name| Some((name, std::env::var_os(name)?)))
        {
            desk.computer.home.set_env(name, value);
        }
        let rustup = std::env::var_os("RUSTUP_HOME").map(PathBuf::from);
        desk.computer
            .home
            .set_env("RUSTUP_HOME", rustup.unwrap_or(std::env::home_dir().unwrap().join(".rustup")));
        desk.put(".cargo/config.toml", "[term]\ncolor = \"never\"\n");
        for (path, content) in files {
            desk.put(&format!("shop/{path}"), content);
        }
        let printed = works(desk.run_with(flags, script).await);
        assert!(printed.contains(proof), "{printed}");
    }
}

#[tokio::test]
async fn cargo_test() {
    let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n[dependencies]\nitoa = \"1\"\n";
    let test = "#[test] fn prints() { assert_eq!(itoa::Buffer::new().format(7), \"7\") }";
    passes(&[("Cargo.toml", manifest), ("src/lib.rs", test)], "cargo test", "1 passed").await;
}

#[tokio::test]
async fn npm_ci_and_npm_test() {
    let manifest =
        r#"{"name": "shop", "scripts": {"test": "node test.js"}, "dependencies": {"ms": "2.1.3"}}"#;
    let files = [("package.json", manifest), ("test.js", "console.log('took', require('ms')('2s'))")];
    passes(&files, "npm install --package-lock-only --no-audit; npm ci --no-audit && npm test", "took 2000")
        .await;
}

#[tokio::test]
async fn pytest_in_a_virtual_environment() {
    let test = "def test_writes(tmp_path):\n    assert (tmp_path / 'a').write_text('ab') == 2\n";
    let script = "python3 -m venv .venv; .venv/bin/pip install -q pytest; .venv/bin/pytest";
    passes(&[("test_shop.py", test)], script, "1 passed").await;
}

#[tokio::test]
async fn go_test() {
    let test = "package shop\nimport (\"testing\"; \"github.com/google/uuid\")\n\
                func TestId(t *testing.T) { if len(uuid.NewString()) != 36 { t.Fail() } }\n";
    let files =
        [("go.mod", "module shop\ngo 1.19\nrequire github.com/google/uuid v1.6.0\n"), ("shop_test.go", test)];
    // Go's cache is read-only, which would keep the test's directory from being removed.
    passes(&files, "go mod tidy; go test -v; go clean -modcache", "--- PASS: TestId").await;
}
