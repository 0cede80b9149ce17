//! Handing one mail to an SMTP server, step by step, to tell a refused recipient from a fault in our own settings.

use std::net::IpAddr;
use std::time::Duration;

use lettre::Address;
use lettre::transport::smtp::Error;
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{SmtpConnection, TlsParameters};
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::ClientId;
use percent_encoding::percent_decode_str;
use url::Url;

use super::Failure;

const PATIENCE: Duration = Duration::from_secs(30);
/// Other users of a machine can read a command line.
const PASSWORD_VARIABLE: &str = "TOKENWAY_SMTP_PASSWORD";

#[derive(Clone)]
pub struct Relay {
    host: String,
    port: u16,
    begins_with_tls: bool,
    credentials: Option<Credentials>,
}

pub enum Sent {
    Accepted,
    Deferred(String),
    Refused(String),
}

impl Relay {
    pub fn new(url: &str) -> Option<Self> {
        let url = Url::parse(url)
            .ok()
            .filter(|url| ["", "/"].contains(&url.path()) && url.query().is_none() && url.fragment().is_none())?;
        let (begins_with_tls, port) = match url.scheme() {
            "smtp" => (false, 25),
            "smtps" => (true, 465),
            _ => return None,
        };
        let host = url.host_str().filter(|host| !host.is_empty())?.trim_matches(['[', ']']).to_owned();
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut credentials = None;
        if !url.username().is_empty() {
            let password = url.password().map(decode).or_else(|| std::env::var(PASSWORD_VARIABLE).ok());
            credentials = Some(Credentials::new(decode(url.username()), password.unwrap_or_default()));
        }
        Some(Self { host, port: url.port().unwrap_or(port), begins_with_tls, credentials })
    }

    /// An error means that no mail to anyone would go now.
    pub fn send(&self, from: &Address, to: &Address, message: &[u8]) -> Result<Sent, Failure> {
        let failed = |error: Failure| format!("the SMTP server takes no mail: {:?}", error.to_string());
        let mut connection = self.begin(from).map_err(failed)?;
        let outcome = deliver(&mut connection, to, message);
        connection.abort();
        let Err(error) = outcome else { return Ok(Sent::Accepted) };
        match error.status() {
            Some(_) if error.is_permanent() && !is_about_us(&error) => Ok(Sent::Refused(error.to_string())),
            Some(_) => Ok(Sent::Deferred(error.to_string())),
            None => Err(failed(error.into()).into()),
        }
    }

    fn begin(&self, from: &Address) -> Result<SmtpConnection, Failure> {
        let name = ClientId::Domain(from.domain().to_owned());
        let tls = || TlsParameters::new(self.host.clone());
        let wrapper = self.begins_with_tls.then(tls).transpose()?;
        let mut connection =
            SmtpConnection::connect((self.host.as_str(), self.port), Some(PATIENCE), &name, wrapper.as_ref(), None)?;
        let is_local = self.host == "localhost" || self.host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
        // A password never crosses a network in the clear: `starttls` fails if the server does not offer it.
        if !is_local && !self.begins_with_tls && (connection.can_starttls() || self.credentials.is_some()) {
            connection.starttls(&tls()?, &name)?;
        }
        if let Some(credentials) = &self.credentials {
            connection.auth(DEFAULT_MECHANISMS, credentials)?;
        }
        connection.command(Mail::new(Some(from.clone()), Vec::new()))?;
        Ok(connection)
    }
}

/// A server that wants us signed in, or will not relay for us, says so in answer to a recipient. Such mail must be kept
/// until the settings are mended. The statuses 5.7.x are those of policy.
fn is_about_us(error: &Error) -> bool {
    let text = error.to_string().to_lowercase();
    ["(530)", " 5.7."].iter().any(|code| text.contains(code))
        || text.split_whitespace().any(|word| ["relay", "relaying"].contains(&word))
}

fn deliver(connection: &mut SmtpConnection, to: &Address, message: &[u8]) -> Result<(), Error> {
    connection.command(Rcpt::new(to.clone(), Vec::new()))?;
    connection.command(Data)?;
    connection.message(message)?;
    Ok(())
}
