//! Reads a connection URL. No error quotes any of it, because in a malformed URL any part may be the password.

use std::error::Error as _;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::{self, Check};
use crate::store::sql::storage_error;
use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a machine may be silent before its connections count as dead.
const SILENCE: Duration = Duration::from_secs(30);

pub(super) struct Settings {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    /// Whether to go on unencrypted after a failed handshake.
    pub may_fall_back: bool,
    /// For all hosts together, logging in included.
    pub patience: Duration,
    pub place: Place,
}

/// The hosts and ports, for errors.
#[derive(Clone)]
pub(super) struct Place(Arc<str>);

impl Place {
    pub fn error(&self, cause: &str) -> Error {
        storage_error(format!("PostgreSQL at {}: {cause}", self.0).replace(char::is_control, " "))
    }

    fn of(config: &Config) -> Self {
        let name = |host: &Host| match host {
            Host::Tcp(name) => name.clone(),
            #[cfg(unix)]
            Host::Unix(folder) => folder.display().to_string(),
        };
        let ports = config.get_ports().iter().cycle().chain(std::iter::repeat(&5432));
        let hosts = config.get_hosts().iter().zip(ports).map(|(host, port)| format!("{}:{port}", name(host)));
        Self(hosts.collect::<Vec<_>>().join(",").into())
    }
}

impl Settings {
    pub fn parse(url: &str) -> Result<Self> {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        check_shape(base, query)?;

        // The client knows only some of the TLS options.
        let (mut mode, mut roots, mut others) = (None, None, Vec::new());
        for option in query.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", value)) => roots = Some(percent_decode_str(value).decode_utf8_lossy()),
                _ => others.push(option),
            }
        }
        let mut config: Config = format!("{base}?{}", others.join("&")).parse().map_err(unreadable)?;
        if config.get_hosts().is_empty() {
            return Err(malformed("it names no host"));
        }
        add_defaults(&mut config, |name| others.iter().any(|option| option.split('=').next() == Some(name)));

        let system = roots.as_deref() == Some("system");
        let file = roots.as_deref().filter(|file| !system && !file.is_empty());
        let unless_rooted = if file.is_some() { Check::Issuer } else { Check::Nothing };
        let (mut mode, check) = match mode.unwrap_or(if system { "verify-full" } else { "prefer" }) {
            "verify-full" => (SslMode::Require, Check::IssuerAndName),
            _ if system => return Err(malformed("sslrootcert=system needs sslmode=verify-full")),
            "verify-ca" => (SslMode::Require, Check::Issuer),
            "require" => (SslMode::Require, unless_rooted),
            "prefer" => (SslMode::Prefer, unless_rooted),
            "disable" => (SslMode::Disable, Check::Nothing),
            _ => return Err(malformed("sslmode must be disable, prefer, require, verify-ca or verify-full")),
        };
        // Servers offer no TLS on a Unix socket.
        if config.get_hostaddrs().is_empty() && !config.get_hosts().iter().any(|host| matches!(host, Host::Tcp(_))) {
            mode = SslMode::Disable;
        }
        config.ssl_mode(mode);

        let place = Place::of(&config);
        let tls = tls::connector(check, file).map_err(|cause| place.error(&cause.to_string()))?;
        let each = config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
        let patience = each.saturating_mul(config.get_hosts().len() as u32);
        Ok(Self { config, tls, may_fall_back: mode == SslMode::Prefer && check == Check::Nothing, patience, place })
    }
}

/// Refuses a URL in which part of a password could be taken for a name that errors show.
fn check_shape(base: &str, query: &str) -> Result<()> {
    let Some(("postgres" | "postgresql", rest)) = base.split_once("://") else {
        return Err(malformed("it must start with postgres:// or postgresql://"));
    };
    let (login, address) = rest.split_once('@').unwrap_or(("", rest));
    if login.contains('/') || address.contains('@') || query.contains('@') {
        return Err(malformed("in a name, password or option, write @ as %40, / as %2F and ? as %3F"));
    }
    let mut others = query.split('&').filter(|option| !option.starts_with("password=")).chain([address]);
    if others.any(|part| part.to_ascii_lowercase().contains("password=")) {
        return Err(malformed("options follow one ? and are joined by &"));
    }
    Ok(())
}

fn add_defaults(config: &mut Config, is_given: impl Fn(&str) -> bool) {
    if config.get_password().is_none_or(<[u8]>::is_empty)
        && let Some(password) = std::env::var_os("PGPASSWORD")
    {
        config.password(password.as_encoded_bytes());
    }
    if config.get_application_name().is_none() {
        config.application_name("tokenway");
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    if !is_given("keepalives_idle") {
        config.keepalives_idle(SILENCE / 2);
    }
    if !is_given("keepalives_interval") {
        config.keepalives_interval(SILENCE / 6);
    }
    if !is_given("tcp_user_timeout") {
        config.tcp_user_timeout(SILENCE);
    }
}

fn unreadable(error: tokio_postgres::Error) -> Error {
    match error.source().map(ToString::to_string).unwrap_or_default() {
        // This names a known option, and not its value.
        cause if cause.starts_with("invalid value for option") => malformed(&cause),
        cause if cause.starts_with("unknown option") => malformed("it has an option that is not supported"),
        _ => malformed("it cannot be read"),
    }
}

fn malformed(cause: &str) -> Error {
    storage_error(format!(
        "the PostgreSQL URL is not valid: {cause} (the form is postgres://USER@HOST:PORT/DATABASE?OPTION=VALUE)"
    ))
}
