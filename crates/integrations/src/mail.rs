//! Sending mail by SMTP.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::message::{Mailbox, SinglePart};
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use muster_api::Secret;
use url::Url;

const TIME_LIMIT: Duration = Duration::from_secs(60);

type Transport = AsyncSmtpTransport<Tokio1Executor>;

#[derive(Debug, Clone)]
pub struct Smtp {
    url: Secret,
    from: Mailbox,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// This letter will never be taken.
    #[error("{0:#}")]
    Refused(anyhow::Error),
    #[error("{0:#}")]
    Passing(anyhow::Error),
}

impl Smtp {
    /// `smtp://` requires STARTTLS, unless the host is this computer or the URL ends in `?tls=off`.
    pub fn new(url: &Secret, from: &str) -> Result<Self> {
        let shape = "the SMTP URL must look like smtps://user:password@host or smtp://user:password@host:587";
        let mut url = Url::parse(url.expose()).ok().context(shape)?;
        ensure!(matches!(url.scheme(), "smtp" | "smtps") && url.has_host(), shape);
        let is_local = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        match url.query() {
            Some("tls=off") => url.set_query(None),
            None if !is_local => url.set_query(Some("tls=required")),
            _ => {}
        }
        let from: Mailbox =
            from.parse().with_context(|| format!("`{from}` is not a sender such as muster@example.com"))?;
        // The name to greet with. Without one it is `[127.0.0.1]`, on which Google's relay hangs up.
        if url.path().len() <= 1 {
            url.set_path(from.email.domain());
        }
        Transport::from_url(url.as_str()).context(shape)?;
        Ok(Self { url: url.into(), from })
    }

    /// `id` stays the same when a letter is sent again, so that its reader can drop a double.
    pub async fn send(&self, id: &str, to: &str, subject: &str, text: &str) -> Result<(), Failure> {
        let message = self.compose(id, to, subject, text).map_err(Failure::Refused)?;
        let transport =
            Transport::from_url(self.url.expose()).map_err(|error| Failure::Passing(error.into()))?;
        match tokio::time::timeout(TIME_LIMIT, transport.build::<Tokio1Executor>().send(message)).await {
            Ok(Ok(_)) => Ok(()),
            // 55x is about the letter. The rest, such as a wrong password, is for the operator to mend.
            Ok(Err(error)) if error.status().is_some_and(|code| u16::from(code) / 10 == 55) => {
                Err(Failure::Refused(error.into()))
            }
            Ok(Err(error)) => Err(Failure::Passing(error.into())),
            Err(_) => Err(Failure::Passing(anyhow!("the mail server did not answer in time"))),
        }
    }

    fn compose(&self, id: &str, to: &str, subject: &str, text: &str) -> Result<Message> {
        Ok(Message::builder()
            .message_id(Some(format!("<{id}@{}>", self.from.email.domain())))
            .from(self.from.clone())
            .to(Mailbox::new(None, to.parse()?))
            .subject(subject)
            // So that nobody's out-of-office notice answers it.
            .raw_header(HeaderValue::new(
                HeaderName::new_from_ascii_str("Auto-Submitted"),
                "auto-generated".into(),
            ))
            .singlepart(SinglePart::builder().header(ContentType::TEXT_PLAIN).body(text.to_owned()))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mail_leaves_this_computer_unencrypted_only_when_asked_to() {
        for (given, used) in [
            ("smtp://u:p@mail.test", "smtp://u:p@mail.test/b.test?tls=required"),
            ("smtp://mail.test:25?tls=off", "smtp://mail.test:25/b.test"),
            ("smtp://127.0.0.1:1025/own.test", "smtp://127.0.0.1:1025/own.test"),
        ] {
            assert_eq!(Smtp::new(&given.into(), "a@b.test").unwrap().url.expose(), used);
        }
    }

    #[test]
    fn a_letter_says_that_no_person_wrote_it() {
        let smtp = Smtp::new(&"smtp://mail.test".into(), "a@b.test").unwrap();
        let letter = smtp.compose("1", "c@d.test", "Hello", "Hello").unwrap();
        assert_eq!(letter.headers().get_raw("Auto-Submitted"), Some("auto-generated"));
    }

    #[test]
    fn a_bad_url_is_not_quoted() {
        for url in ["http://u:hunter2@mail.test", "smtp://u:hunter2@mail.test?x=1", "hunter2"] {
            assert!(!format!("{:#}", Smtp::new(&url.into(), "a@b.test").unwrap_err()).contains("hunter2"));
        }
    }
}
