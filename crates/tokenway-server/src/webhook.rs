//! Posting the feed's events to a URL, by the Standard Webhooks specification.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use percent_encoding::percent_decode_str;
use ring::hmac;
use serde_json::json;
use tokenway::{Background, Engine, Error, ErrorCode, FeedEvent, Result};
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

const SECRET_VARIABLE: &str = "TOKENWAY_WEBHOOK_SECRET";
/// The URL is not part of it, so that the events that wait for a wrong URL go to the corrected one.
const SUBSCRIBER: &str = "tokenway:webhook";
const PATIENCE: Duration = Duration::from_secs(15);
/// The specification's least.
const SHORTEST_SECRET: usize = 24;
/// What goes out. The other keys hold submitted values, or free text that can quote them.
const POSTED_KEYS: &[&str] = &[
    "cursor",
    "process",
    "root",
    "sequence",
    "at",
    "instance",
    "version",
    "token",
    "event",
    "node",
    "name",
    "user",
    "on_behalf_of",
    "task",
    "assignee",
    "delegate",
    "flow",
    "decision",
    "decision_version",
    "rules",
];

/// A receiver of events. No error repeats its URL, since any part of that may be a credential.
pub struct Webhook {
    /// Without a user and password.
    url: Uri,
    authorization: Option<String>,
    key: hmac::Key,
    agent: ureq::Agent,
}

impl Webhook {
    /// Checks the URL, and the secret in the environment. Sends nothing.
    pub fn new(url: &str) -> Result<Self> {
        let (url, authorization) = split_credentials(url)
            .ok_or_else(|| invalid("--webhook takes an http or https URL, such as https://example.com/events"))?;
        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .timeout_global(Some(PATIENCE))
            .user_agent("tokenway")
            .tls_config(tls(&url)?)
            .build()
            .into();
        Ok(Self { url, authorization, key: signing_key()?, agent })
    }

    /// Posts events until the result is dropped. The first time on a database, it begins with the next event.
    pub fn start(self, engine: &Engine) -> Result<Background> {
        engine.subscribe_from_now(SUBSCRIBER, move |event| self.post(event))
    }

    fn post(&self, event: &FeedEvent) -> std::result::Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let id = format!("msg_{}_{}", event.root, event.sequence);
        let timestamp = jiff::Timestamp::now().as_second().to_string();
        let body = payload(event)?;
        let signature = hmac::sign(&self.key, format!("{id}.{timestamp}.{body}").as_bytes());
        let mut request = self
            .agent
            .post(&self.url)
            .content_type("application/json")
            .header("webhook-id", &id)
            .header("webhook-timestamp", timestamp)
            .header("webhook-signature", format!("v1,{}", STANDARD.encode(signature)));
        if let Some(authorization) = &self.authorization {
            request = request.header("authorization", authorization);
        }
        let failure = match request.send(body) {
            Ok(answer) if answer.status().is_success() => return Ok(()),
            Ok(answer) => format!("the receiver answered {}", answer.status()),
            Err(ureq::Error::BadUri(_)) => "the URL cannot be used".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(format!("webhook {id} was not delivered: {failure}").into())
    }
}

fn payload(event: &FeedEvent) -> serde_json::Result<String> {
    let mut data = serde_json::to_value(event)?;
    if let Some(keys) = data.as_object_mut() {
        keys.retain(|key, _| POSTED_KEYS.contains(&key.as_str()));
    }
    Ok(json!({ "type": data["event"], "timestamp": data["at"], "data": data }).to_string())
}

/// The URL without its user and password, and those as an `Authorization` header. `None` if it is not a URL for HTTP.
fn split_credentials(url: &str) -> Option<(Uri, Option<String>)> {
    let url: Uri = url.parse().ok()?;
    let scheme = url.scheme_str().filter(|scheme| ["http", "https"].contains(scheme))?;
    let authority = url.authority()?.as_str();
    let (credentials, address) = authority.rsplit_once('@').unwrap_or(("", authority));
    let bare: Uri = format!("{scheme}://{address}{}", url.path_and_query()?).parse().ok()?;
    let host = bare.host().filter(|host| !host.is_empty())?;
    // A port that is no number would be taken for the default one.
    if address != host && bare.port_u16().is_none() {
        return None;
    }
    if credentials.is_empty() {
        return Some((bare, None));
    }
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let decoded: Vec<u8> = percent_decode_str(&format!("{user}:{password}")).collect();
    Some((bare, Some(format!("Basic {}", STANDARD.encode(decoded)))))
}

fn signing_key() -> Result<hmac::Key> {
    let form = format!("`whsec_` and then at least {SHORTEST_SECRET} random bytes in base64");
    let Some(secret) = std::env::var_os(SECRET_VARIABLE) else {
        return Err(invalid(format!("--webhook needs a secret in {SECRET_VARIABLE}: {form}")));
    };
    let secret = secret.to_string_lossy();
    let encoded = secret.trim().trim_end_matches('=').strip_prefix("whsec_");
    match encoded.and_then(|encoded| STANDARD_NO_PAD.decode(encoded).ok()) {
        Some(bytes) if bytes.len() >= SHORTEST_SECRET => Ok(hmac::Key::new(hmac::HMAC_SHA256, &bytes)),
        _ => Err(invalid(format!("{SECRET_VARIABLE} must be {form}"))),
    }
}

/// Trusts what the system trusts.
fn tls(url: &Uri) -> Result<TlsConfig> {
    let mut roots = Vec::new();
    if url.scheme_str() == Some("https") {
        for certificate in rustls_native_certs::load_native_certs().certs {
            roots.push(Certificate::from_der(&certificate).to_owned());
        }
        if roots.is_empty() {
            return Err(invalid("--webhook needs root certificates for https; install some, or set SSL_CERT_FILE"));
        }
    }
    #[allow(deprecated, reason = "ring builds without the tools that the other provider needs")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let roots = RootCerts::new_with_certs(&roots);
    Ok(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(roots).build())
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::InvalidInput, message.into())
}
