use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use muster_api::Secret;

use crate::{Error, Result};

const NONCE_BYTES: usize = 24;

/// Encrypts the secrets that the server must be able to read back.
pub struct Key(XChaCha20Poly1305);

impl Key {
    /// The text of a new key, to keep in a file.
    pub fn generate() -> Secret {
        hex::encode(rand::random::<[u8; 32]>()).into()
    }

    pub fn parse(text: &Secret) -> Result<Self> {
        let bytes = hex::decode(text.expose().trim_start_matches('\u{feff}').trim()).ok();
        let cipher = bytes.and_then(|bytes| XChaCha20Poly1305::new_from_slice(&bytes).ok());
        cipher.map(Self).ok_or_else(|| Error::invalid("an encryption key is 64 hexadecimal digits"))
    }

    /// `owner` ties the result to its row, so that it cannot be opened from another.
    pub(crate) fn seal(&self, secret: &Secret, owner: &[u8]) -> Result<Vec<u8>> {
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let payload = Payload { msg: secret.expose().as_bytes(), aad: owner };
        let sealed = self.0.encrypt(&XNonce::from(nonce), payload).map_err(Error::internal)?;
        Ok([&nonce[..], &sealed].concat())
    }

    pub(crate) fn open(&self, sealed: &[u8], owner: &[u8]) -> Result<Secret> {
        let opened = sealed.split_first_chunk::<NONCE_BYTES>().and_then(|(nonce, msg)| {
            String::from_utf8(self.0.decrypt(&XNonce::from(*nonce), Payload { msg, aad: owner }).ok()?).ok()
        });
        opened.map(Secret::from).ok_or_else(|| {
            Error::conflict("wrong_key", "the server's encryption key is not the one that stored this secret")
                .hint("Restore the server's secret.key, or set the secret again.")
        })
    }
}
