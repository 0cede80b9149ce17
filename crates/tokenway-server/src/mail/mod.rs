//! Mailing people about their tasks, and about the end of what they started.

mod letters;
mod relay;

use std::time::Duration;

use lettre::Address;
use lettre::message::header::ContentType;
use lettre::message::{Mailbox, Message};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokenway::{Background, Directory, Engine, Error, ErrorCode, Result, Value};
use url::Url;

use letters::Letter;
use relay::{Relay, Sent};

const SUBSCRIBER: &str = "tokenway:mail";
/// As long as mail servers keep trying.
const PATIENCE: Duration = Duration::from_secs(5 * 24 * 60 * 60);

type Failure = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone)]
pub struct Mailer {
    relay: Relay,
    from: Mailbox,
    /// Without a slash at the end.
    public_url: String,
}

/// Stored while it is postponed.
#[derive(Serialize, Deserialize)]
struct Outgoing {
    user: String,
    address: String,
    /// With its headers.
    message: String,
}

impl Mailer {
    /// Checks the settings. Sends nothing.
    pub fn new(smtp: &str, from: &str, public_url: &str) -> Result<Self> {
        let relay = Relay::new(smtp)
            .ok_or_else(|| invalid("--smtp takes smtp://[USER:PASSWORD@]HOST[:PORT], or the same with smtps"))?;
        let from: Option<Mailbox> = from.parse().ok();
        let from = from
            .filter(|from| is_ascii(&from.email))
            .ok_or_else(|| invalid("--mail-from takes an address in ASCII, such as tokenway@example.com"))?;
        let public_url = Url::parse(public_url).ok().filter(is_site);
        let public_url = public_url
            .ok_or_else(|| invalid("--public-url takes the pages' address, such as https://work.example.com"))?;
        Ok(Self { relay, from, public_url: public_url.as_str().trim_end_matches('/').to_owned() })
    }

    /// Sends mail until the result is dropped. The first time on a database, it begins with the next event.
    pub fn start(self, engine: &Engine) -> Result<[Background; 3]> {
        let (mailer, own) = (self.clone(), engine.clone());
        let subscriber = engine.subscribe_from_now(SUBSCRIBER, move |event| {
            mailer.send_all(&own, &format!("{} {}", event.root, event.sequence), letters::for_event(&own, event)?)
        })?;
        let (mailer, own) = (self.clone(), engine.clone());
        let reminders = engine.remind(move |task| {
            mailer.send_all(&own, &format!("{} {:?}", task.id, task.due), letters::for_overdue(&own, task)?)
        })?;
        let retries = engine.retry_postponed(move |text, age| self.send_again(&serde_json::from_str(text)?, age))?;
        Ok([subscriber, reminders, retries])
    }

    /// Fails only if nothing was sent or postponed, so that the whole occasion can be tried again.
    fn send_all(&self, engine: &Engine, occasion: &str, letters: Vec<Letter>) -> Result<(), Failure> {
        if letters.is_empty() {
            return Ok(());
        }
        let directory = engine.directory()?;
        let mut has_begun = false;
        for letter in letters {
            let Some(to) = address(&directory, &letter.user) else { continue };
            let digest = Sha256::digest(format!("{occasion} {}", letter.user));
            let id = format!("<{digest:.32x}@{}>", self.from.email.domain());
            let message = String::from_utf8(self.message(&id, &to, &letter)?.formatted())?;
            let mail = Outgoing { user: letter.user, address: to.to_string(), message };
            let put_off = match self.send(&mail) {
                Ok(put_off) => put_off,
                Err(error) if has_begun => Some(error.to_string()),
                Err(error) => return Err(error),
            };
            if let Some(why) = put_off {
                tracing::warn!(user = ?mail.user, ?why, "a mail was postponed");
                engine.postpone(&id, serde_json::to_string(&mail)?)?;
            }
            has_begun = true;
        }
        Ok(())
    }

    fn send_again(&self, mail: &Outgoing, age: Duration) -> Result<(), Failure> {
        let Some(why) = self.send(mail)? else { return Ok(()) };
        if age < PATIENCE {
            return Err(format!("a mail to {:?} was put off: {why:?}", mail.user).into());
        }
        tracing::error!(user = ?mail.user, ?why, "a mail was given up after five days");
        Ok(())
    }

    /// Gives the reason, if the SMTP server put it off.
    fn send(&self, mail: &Outgoing) -> Result<Option<String>, Failure> {
        match self.relay.send(&self.from.email, &mail.address.parse()?, mail.message.as_bytes())? {
            Sent::Accepted => {}
            Sent::Refused(why) => tracing::error!(user = ?mail.user, ?why, "a mail was refused for good"),
            Sent::Deferred(why) => return Ok(Some(why)),
        }
        Ok(None)
    }

    fn message(&self, id: &str, to: &Address, letter: &Letter) -> Result<Message, Failure> {
        let envelope = lettre::address::Envelope::new(Some(self.from.email.clone()), vec![to.clone()])?;
        let message = Message::builder()
            .envelope(envelope)
            .message_id(Some(id.to_owned()))
            .from(self.from.clone())
            .to(to.clone().into())
            // A mail program would decode what looks like an encoded word.
            .subject(letter.subject.replace("=?", "= ?"))
            .header(ContentType::TEXT_PLAIN)
            .body(format!("{}\n\n{}{}\n", letter.lines.join("\n"), self.public_url, letter.path))?;
        Ok(message)
    }
}

fn address(directory: &impl Directory, user: &str) -> Option<Address> {
    let details = directory.details(user);
    let email = details.get("email").filter(|email| !matches!(email, Value::Null))?;
    let address = email.to_string().parse().ok().filter(is_ascii);
    if address.is_none() {
        tracing::warn!(?user, "a user gets no mail, because their `email` is not an address in ASCII");
    }
    address
}

fn is_ascii(address: &Address) -> bool {
    address.to_string().chars().all(|letter| letter.is_ascii_graphic())
}

fn is_site(url: &Url) -> bool {
    let has_extras = url.authority().contains('@') || url.query().is_some() || url.fragment().is_some();
    ["http", "https"].contains(&url.scheme()) && !has_extras
}

fn invalid(message: &str) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}
