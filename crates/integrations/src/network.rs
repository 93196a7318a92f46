//! Requests to addresses that a member chose. None may reach the server's own network.
//!
//! A name is looked up once, and the connection goes to the addresses that were checked. So each
//! redirect is followed here, and no proxy is used: it would look the name up again.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::{Bytes, BytesMut};
use muster_api::{MAX_SKILL_UPLOAD_BYTES, Timestamp};
use reqwest::header::{CONTENT_TYPE, HeaderMap, LOCATION, RETRY_AFTER};
use reqwest::{Client, Response, redirect};
use url::{Host, Url};

pub const MAX_REDIRECTS: usize = 5;
const EXPLANATION_CHARS: usize = 300;

pub struct Network<'a> {
    /// Each a `host` or a `host:port`.
    allowed: &'a [String],
    /// The server's flag that adds to them.
    flag: &'static str,
}

impl<'a> Network<'a> {
    pub fn new(allowed: &'a [String], flag: &'static str) -> Self {
        Self { allowed, flag }
    }

    /// Whether the server's operator has named its host.
    pub fn allows(&self, url: &Url) -> bool {
        let (host, port) =
            (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
        let spellings = [host.to_owned(), format!("{host}:{port}")];
        self.allowed.iter().any(|allowed| spellings.contains(&allowed.trim().to_lowercase()))
    }

    /// The addresses at which `url` may be reached.
    pub async fn resolve(&self, url: &Url) -> Result<Vec<SocketAddr>> {
        let (Some(host), Some(port), "http" | "https") =
            (url.host(), url.port_or_known_default(), url.scheme())
        else {
            bail!("nothing can be fetched over {}", url.scheme());
        };
        let addresses = match host {
            Host::Domain(name) => {
                let found = tokio::net::lookup_host((name, port)).await;
                found.with_context(|| format!("cannot find {name}"))?.collect()
            }
            Host::Ipv4(address) => vec![(address, port).into()],
            Host::Ipv6(address) => vec![(address, port).into()],
        };
        ensure!(
            self.allows(url) || addresses.iter().all(|address: &SocketAddr| is_public(address.ip())),
            "{host} is on the server's own network; its operator can allow it with {}",
            self.flag
        );
        Ok(addresses)
    }

    /// For requests to the origin of `url`, and to no other. It follows no redirect.
    pub async fn client(&self, url: &Url) -> Result<Client> {
        let client = Client::builder()
            .user_agent(concat!("muster/", env!("CARGO_PKG_VERSION")))
            .no_proxy()
            .redirect(redirect::Policy::none())
            .resolve_to_addrs(url.host_str().unwrap_or_default(), &self.resolve(url).await?)
            .connect_timeout(Duration::from_secs(10));
        // Reading the system's certificates takes longer than most requests do.
        Ok(if url.scheme() == "http" { client.tls_certs_only([]) } else { client }.build()?)
    }

    /// The successful reply at the end of the redirects.
    pub async fn get(&self, mut url: Url, headers: HeaderMap) -> Result<Response> {
        for _ in 0..=MAX_REDIRECTS {
            let host = url.host_str().unwrap_or_default();
            let sent = self.client(&url).await?.get(url.clone()).headers(headers.clone()).send().await;
            let response = sent.map_err(|error| unreachable(host, error))?;
            let status = response.status();
            match response.headers().get(LOCATION).filter(|_| status.is_redirection()) {
                Some(location) => url = url.join(location.to_str()?).context("a redirect leads nowhere")?,
                None if status.is_success() => return Ok(response),
                None => match (status.as_u16(), explanation(response).await) {
                    (401 | 404, _) | (403, None) => {
                        bail!("{host} answered {status}: the source does not exist, or is not public")
                    }
                    (_, Some(said)) => bail!("{host} answered {status}: {said}"),
                    (_, None) => bail!("{host} answered {status}"),
                },
            }
        }
        bail!("the source redirects more than {MAX_REDIRECTS} times")
    }

    pub async fn read(&self, url: Url) -> Result<Bytes> {
        let mut response = self.get(url, HeaderMap::new()).await?;
        let host = response.url().host_str().unwrap_or_default().to_owned();
        let mut body = BytesMut::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| unreachable(&host, error))? {
            body.extend(chunk);
            ensure!(
                body.len() <= MAX_SKILL_UPLOAD_BYTES,
                "the download is over the limit of {} MiB",
                MAX_SKILL_UPLOAD_BYTES >> 20
            );
        }
        Ok(body.freeze())
    }
}

/// ClawHub says in plain text why it withholds a skill, as when it is malicious or its name is ambiguous.
async fn explanation(mut response: Response) -> Option<String> {
    response.headers().get(CONTENT_TYPE).filter(|kind| kind.as_bytes().starts_with(b"text/plain"))?;
    let start = response.chunk().await.ok()??;
    let said = String::from_utf8_lossy(&start).replace(char::is_control, " ");
    Some(said.trim().chars().take(EXPLANATION_CHARS).collect())
}

/// The header gives seconds or a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?;
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let then = jiff::fmt::rfc2822::parse(value).ok()?.timestamp();
        Some(Timestamp::from(then).since(Timestamp::now()))
    })
}

pub fn unreachable(host: &str, error: reqwest::Error) -> anyhow::Error {
    anyhow!("cannot reach {host}: {}", anyhow::Error::from(error).root_cause())
}

/// Whether anyone on the internet could reach the address, by IANA's special-purpose registries.
fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 168, ..]
                | [192, 0, 0 | 2, _]
                | [198, 18 | 19, ..]
                | [198, 51, 100, _]
                | [203, 0, 113, _]
                // Azure's host agent, which only looks public.
                | [168, 63, 129, 16]
        ),
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 carry an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [0x2001, 0..0x200 | 0xdb8, ..] => false,
            [first, ..] => (0x2000..0x3fff).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_read_as_seconds_or_as_a_date() {
        let pause = |value: &str| retry_after(&HeaderMap::from_iter([(RETRY_AFTER, value.parse().unwrap())]));
        assert_eq!(pause("120"), Some(Duration::from_secs(120)));
        assert!(pause("Fri, 31 Dec 2100 23:59:59 GMT") > Some(Duration::from_hours(24)));
        assert_eq!([pause("Fri, 31 Dec 1999 23:59:59 GMT"), pause("soon")], [Some(Duration::ZERO), None]);
    }

    #[test]
    fn only_public_addresses_are_public() {
        let inner = "0.0.0.0 10.1.2.3 100.64.0.1 127.8.0.1 169.254.0.9 172.16.0.1 172.31.255.255 192.168.1.1 \
                     198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::7f00:1 \
                     64:ff9b:1::1 2001::1 2002:c0a8:101::1 fc00::1 fd12::1 fe80::1 fec0::1 ff02::1";
        let outer = "1.2.3.4 100.63.0.1 100.128.0.1 172.15.0.1 172.32.0.1 223.1.1.1 ::ffff:1.2.3.4 \
                     64:ff9b::102:304 2002:102:304::1 2606:1234::1";
        for (addresses, expected) in [(inner, false), (outer, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
