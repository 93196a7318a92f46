//! A file that a person sent. It is encrypted, and only the download tells its name.

use aws_lc_rs::cipher::{AES_256, DecryptingKey, DecryptionContext, UnboundCipherKey};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use reqwest::Client;
use reqwest::header::CONTENT_DISPOSITION;
use url::form_urlencoded;

use crate::channels::{Fault, File, RemoteFile, Result, http, media};

const MAX_PADDING: usize = 32;

pub async fn download(client: &Client, file: &RemoteFile, limit: usize) -> Result<File> {
    let (key, url) = file.handle.split_once(' ').unwrap_or_default();
    let response = client.get(url).send().await?;
    let disposition = response.headers().get(CONTENT_DISPOSITION);
    let name = disposition.and_then(|value| name_in(&String::from_utf8_lossy(value.as_bytes())));
    let mut bytes = http::bytes(response, limit.saturating_add(MAX_PADDING)).await?;
    if !key.is_empty() {
        let plain = decrypt(bytes.into(), key);
        bytes = plain.ok_or_else(|| Fault::Permanent("WeCom's key does not open this file".into()))?.into();
    }
    if bytes.len() > limit {
        return Err(http::too_large(limit));
    }
    Ok(media::received(name.as_deref().unwrap_or(&file.name), bytes))
}

/// AES-256-CBC, with the start of the key as its IV, and padded to 32 bytes instead of 16.
fn decrypt(mut bytes: Vec<u8>, key: &str) -> Option<Vec<u8>> {
    // Keys come with and without `=`, and with bits to spare in their last letter.
    let key = STANDARD_NO_PAD.decode(format!("{}A", key.trim_end_matches('='))).ok()?;
    let (key, iv) = (key.get(..32)?, *key.first_chunk::<16>()?);
    let cipher = DecryptingKey::cbc(UnboundCipherKey::new(&AES_256, key).ok()?).ok()?;
    cipher.decrypt(&mut bytes, DecryptionContext::Iv128(iv.into())).ok()?;
    let last = *bytes.last().filter(|last| (1..=MAX_PADDING).contains(&usize::from(**last)))?;
    let padding = bytes.split_off(bytes.len().checked_sub(last.into())?);
    padding.iter().all(|byte| *byte == last).then_some(bytes)
}

fn name_in(disposition: &str) -> Option<String> {
    let parameter = |start| disposition.split(';').find_map(|part| part.trim().strip_prefix(start));
    let name = match parameter("filename*=") {
        Some(extended) => extended.rsplit('\'').next()?.replace('+', "%2B"),
        None => parameter("filename=")?.trim_matches('"').to_owned(),
    };
    let field = format!("={}", name.replace('&', "%26"));
    let (_, name) = form_urlencoded::parse(field.as_bytes()).next()?;
    (!name.is_empty()).then(|| name.into_owned())
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::seeded;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_name_is_read_in_either_form() {
        for (disposition, name) in [
            ("attachment; filename=\"Q&A=1.txt\"", Some("Q&A=1.txt")),
            ("attachment;filename=%E5%91%A8+1.pdf", Some("周 1.pdf")),
            ("attachment; filename=\"c.txt\"; filename*=UTF-8''c++%20.txt", Some("c++ .txt")),
            ("inline", None),
        ] {
            assert_eq!(name_in(disposition).as_deref(), name);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_damaged_file_or_key_is_refused(
            bytes in prop::collection::vec(any::<u8>(), 0..70),
            key in "[A-Za-z0-9]{43}=?|.{0,50}",
        ) {
            // One in 256 ends in good padding by chance.
            let size = bytes.len();
            prop_assert!(decrypt(bytes, &key).is_none_or(|plain| size.is_multiple_of(16) && plain.len() < size));
        }
    }
}
