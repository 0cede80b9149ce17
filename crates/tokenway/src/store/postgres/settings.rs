//! What a connection URL's options mean.

use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslMode, SslNegotiation};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::error::{Failure, UrlError};
use super::tls::{self, Check, Identity};
use super::url::Options;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a machine may be silent before its connections count as dead.
const SILENCE: Duration = Duration::from_secs(30);

pub(super) struct Settings {
    /// All but the host, the port and whether to encrypt.
    pub config: Config,
    pub hosts: Vec<Host>,
    pub shuffles_hosts: bool,
    pub wanted: Wanted,
    /// For each address, logging in included.
    pub connect_timeout: Duration,
    pub tls: MakeRustlsConnect,
    pub ssl_mode: SslMode,
    /// What to try if the server will not have `ssl_mode`.
    pub second_ssl_mode: Option<SslMode>,
    /// The hosts and ports, for errors.
    pub place: String,
}

#[derive(Clone)]
pub(super) struct Host {
    /// A name, an address, or the folder of a Unix socket.
    pub name: String,
    /// Where it is, if its name need not be looked up.
    pub address: Option<IpAddr>,
    pub port: u16,
}

impl Host {
    pub fn is_socket(&self) -> bool {
        self.address.is_none() && self.name.starts_with('/')
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.name, self.port)
    }
}

/// The kind of server that `target_session_attrs` asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Any,
    Primary,
    ReadWrite,
    ReadOnly,
}

impl Settings {
    pub fn parse(url: &str) -> crate::Result<Self> {
        let options = Options::parse(url)?;
        let hosts = hosts(&options)?;
        let place = hosts.iter().map(Host::to_string).collect::<Vec<_>>().join(",");
        let wanted = match options.choice("target_session_attrs", &["any", "primary", "read-write", "read-only"])? {
            Some("primary") => Wanted::Primary,
            Some("read-write") => Wanted::ReadWrite,
            Some("read-only") => Wanted::ReadOnly,
            _ => Wanted::Any,
        };
        let Encryption { mode, second_mode, check, roots, identity } = encryption(&options)?;
        Ok(Self {
            config: config(&options)?,
            hosts,
            shuffles_hosts: options.choice("load_balance_hosts", &["disable", "random"])? == Some("random"),
            wanted,
            connect_timeout: positive(&options, "connect_timeout")?.map_or(CONNECT_TIMEOUT, seconds),
            tls: tls::connector(check, roots, identity).map_err(|cause| Failure::from(cause).at(&place))?,
            ssl_mode: mode,
            second_ssl_mode: second_mode,
            place,
        })
    }
}

fn hosts(options: &Options) -> Result<Vec<Host>, UrlError> {
    let (names, addresses, ports) = (options.list("host")?, options.list("hostaddr")?, options.list("port")?);
    let count = names.len().max(addresses.len());
    if count == 0 {
        return Err(UrlError::Shape("it names no host; for a Unix socket, add ?host=FOLDER"));
    }
    if !names.is_empty() && !addresses.is_empty() && names.len() != addresses.len() {
        return Err(UrlError::Shape("it needs as many of hostaddr as of host"));
    }
    if ports.len() > 1 && ports.len() != count {
        return Err(UrlError::Shape("it needs one port, or one for each host"));
    }
    let mut hosts = Vec::new();
    for index in 0..count {
        let address = addresses.get(index).filter(|address| !address.is_empty());
        let name = names.get(index).filter(|name| !name.is_empty()).or(address);
        let port = ports.get(index).or(ports.first()).filter(|port| !port.is_empty());
        hosts.push(Host {
            name: name.ok_or(UrlError::Shape("one of its hosts is empty"))?.to_string(),
            address: address.map(|address| address.parse()).transpose().map_err(|_| UrlError::Value("hostaddr"))?,
            port: port.map_or(Ok(5432), |port| port.parse()).map_err(|_| UrlError::Value("port"))?,
        });
    }
    Ok(hosts)
}

fn config(options: &Options) -> Result<Config, UrlError> {
    let mut config = Config::new();
    if let Some(user) = options.text("user")? {
        config.user(user);
    }
    if let Some(password) = options.bytes("password") {
        config.password(password);
    } else if let Some(password) = std::env::var_os("PGPASSWORD") {
        config.password(password.as_encoded_bytes());
    }
    if let Some(database) = options.text("dbname")? {
        config.dbname(database);
    }
    if let Some(server_options) = options.text("options")? {
        config.options(server_options);
    }
    let name = options.text("application_name")?.or(options.text("fallback_application_name")?);
    config.application_name(name.unwrap_or("tokenway"));
    config.channel_binding(match options.choice("channel_binding", &["disable", "prefer", "require"])? {
        Some("disable") => ChannelBinding::Disable,
        Some("require") => ChannelBinding::Require,
        _ => ChannelBinding::Prefer,
    });
    if options.choice("sslnegotiation", &["postgres", "direct"])? == Some("direct") {
        config.ssl_negotiation(SslNegotiation::Direct);
    }

    config.keepalives(options.number::<i64>("keepalives")? != Some(0));
    config.keepalives_idle(positive(options, "keepalives_idle")?.map_or(SILENCE / 2, seconds));
    config.keepalives_interval(positive(options, "keepalives_interval")?.map_or(SILENCE / 6, seconds));
    if let Some(count) = positive(options, "keepalives_count")?.or(positive(options, "keepalives_retries")?) {
        config.keepalives_retries(count);
    }
    if options.bytes("tcp_user_timeout").is_none() {
        config.tcp_user_timeout(SILENCE);
    } else if let Some(milliseconds) = positive(options, "tcp_user_timeout")? {
        config.tcp_user_timeout(Duration::from_millis(milliseconds.into()));
    }
    Ok(config)
}

/// Zero or less asks for the default.
fn positive(options: &Options, name: &'static str) -> Result<Option<u32>, UrlError> {
    match options.number::<i64>(name)? {
        Some(number @ 1..) => Ok(Some(number.try_into().unwrap_or(u32::MAX))),
        _ => Ok(None),
    }
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}

struct Encryption<'a> {
    mode: SslMode,
    second_mode: Option<SslMode>,
    check: Check,
    roots: Option<&'a str>,
    identity: Option<Identity<'a>>,
}

fn encryption(options: &Options) -> Result<Encryption<'_>, UrlError> {
    let (roots, trusts_system) = match options.text("sslrootcert")? {
        Some("system") => (None, true),
        file => (file, false),
    };
    // Older spellings of `sslmode=require`.
    let is_required =
        options.choice("ssl", &["true"])?.is_some() || options.choice("requiressl", &["0", "1"])? == Some("1");
    let name =
        match options.choice("sslmode", &["disable", "allow", "prefer", "require", "verify-ca", "verify-full"])? {
            Some("disable" | "allow" | "prefer") if is_required => {
                return Err(UrlError::Shape("sslmode contradicts ssl or requiressl"));
            }
            Some(name) => name,
            None if trusts_system => "verify-full",
            None if is_required => "require",
            None => "prefer",
        };
    let unless_rooted = if roots.is_some() { Check::Issuer } else { Check::Nothing };
    let (mode, second_mode, check) = match name {
        "verify-full" => (SslMode::Require, None, Check::IssuerAndName),
        _ if trusts_system => return Err(UrlError::Shape("sslrootcert=system needs sslmode=verify-full")),
        "verify-ca" => (SslMode::Require, None, Check::Issuer),
        "require" => (SslMode::Require, None, unless_rooted),
        "prefer" if roots.is_some() => (SslMode::Prefer, None, Check::Issuer),
        "prefer" => (SslMode::Prefer, Some(SslMode::Disable), Check::Nothing),
        "allow" => (SslMode::Disable, Some(SslMode::Require), unless_rooted),
        _ => (SslMode::Disable, None, Check::Nothing),
    };
    if options.text("sslnegotiation")? == Some("direct") && second_mode.is_some() {
        return Err(UrlError::Shape("sslnegotiation=direct needs sslmode=require or stricter"));
    }
    let identity = match (options.text("sslcert")?, options.text("sslkey")?) {
        (Some(certificate), Some(key)) => Some(Identity { certificate, key }),
        (None, None) => None,
        _ => return Err(UrlError::Shape("sslcert and sslkey go together")),
    };
    Ok(Encryption { mode, second_mode, check, roots, identity })
}
