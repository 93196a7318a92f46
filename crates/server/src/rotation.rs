//! Replacing the key that encrypts stored secrets.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use anyhow::{Context, Result, ensure};
use muster_core::{Key, Lock, Store};

use crate::{Config, home};

pub struct Rotation {
    pub secrets: usize,
    pub key_file: PathBuf,
    /// Opens the backups made before.
    pub retired_key_file: PathBuf,
}

/// No server may be running on the data. Wherever this stops, the key file opens every secret: it
/// holds both keys until the new one has sealed them all.
pub fn rotate_key(config: &Config) -> Result<Rotation> {
    home::require_existing(config)?;
    let key_file = config.home.join(home::KEY_FILE);
    let old = fs::read_to_string(&key_file).with_context(|| format!("cannot read {}", key_file.display()))?;
    let (location, _) = home::locate(config)?;
    let new = Key::generate();
    let both = format!("{}\n{}\n", new.expose(), old.trim_start_matches('\u{feff}').trim());
    let store = Store::open(location, Key::parse(&both.as_str().into())?, drop)?;

    let retired =
        (1..).map(|number| key_file.with_extension(format!("key.{number}"))).find(|path| !path.exists());
    let retired_key_file = retired.context("no name is free for the retired key")?;
    replace(&retired_key_file, &old)?;
    replace(&key_file, &both)?;
    let secrets = reseal(&store).context("the key file now holds both keys, and nothing is lost")?;
    replace(&key_file, new.expose())?;
    Ok(Rotation { secrets, key_file, retired_key_file })
}

/// For a key that is given as a setting, which must hold the new key and then the old one.
pub fn rotate_given_key(config: &Config) -> Result<usize> {
    home::require_existing(config)?;
    let (location, keys) = home::locate(config)?;
    ensure!(
        keys.expose().split_whitespace().count() > 1,
        "MUSTER_SECRET_KEY must hold the new key, a space and the old key; `openssl rand -hex 32` makes one"
    );
    reseal(&Store::open(location, Key::parse(&keys)?, drop)?)
}

fn reseal(store: &Store) -> Result<usize> {
    let (done, resealed) = mpsc::channel();
    store.write(Lock::Accounts, Key::reseal_all, move |count| drop(done.send(count)));
    Ok(resealed.recv()??)
}

fn replace(path: &Path, content: &str) -> Result<()> {
    muster_platform::replace_private_file(path, content.as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))
}
