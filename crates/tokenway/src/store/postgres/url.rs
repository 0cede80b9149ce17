//! Takes a connection URL apart into options, as libpq does.

use std::collections::HashMap;
use std::str::FromStr;

use percent_encoding::percent_decode_str;

use super::error::UrlError;

/// The options that [`Settings`](super::settings::Settings) reads.
const HONOURED: &str = "host hostaddr port dbname user password options application_name fallback_application_name \
    connect_timeout tcp_user_timeout keepalives keepalives_idle keepalives_interval keepalives_count \
    keepalives_retries target_session_attrs load_balance_hosts channel_binding sslmode sslnegotiation sslrootcert \
    sslcert sslkey ssl requiressl";

/// Options with the values that ask for what is done anyway.
const FIXED: &[(&str, &[&str])] = &[
    ("client_encoding", &["UTF8", "UTF-8", "unicode", "auto"]),
    ("gssdelegation", &["0"]),
    ("gssencmode", &["disable", "prefer"]),
    ("min_protocol_version", &["3.0"]),
    ("max_protocol_version", &["3.0", "3.2", "latest"]),
    ("replication", &["false", "off", "no", "0"]),
    ("ssl_max_protocol_version", &["TLSv1.3"]),
    ("ssl_min_protocol_version", &["TLSv1", "TLSv1.1", "TLSv1.2"]),
    ("sslcertmode", &["allow"]),
    ("sslcompression", &["0"]),
    ("sslsni", &["1"]),
];

/// libpq's other options. Only a name from these lists is safe to show.
const UNSUPPORTED: &str = "passfile service servicefile require_auth requirepeer sslpassword sslcrl sslcrldir \
    sslkeylogfile krbsrvname gsslib scram_client_key scram_server_key oauth_issuer oauth_client_id \
    oauth_client_secret oauth_scope";

/// Decoded values by name. An empty value counts as none.
#[derive(Default)]
pub(super) struct Options(HashMap<&'static str, Vec<u8>>);

impl Options {
    pub fn parse(url: &str) -> Result<Self, UrlError> {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let Some(("postgres" | "postgresql", rest)) = base.split_once("://") else {
            return Err(UrlError::Shape("it must start with postgres:// or postgresql://"));
        };
        let (login, address) = rest.split_once('@').unwrap_or(("", rest));
        check_shape(login, address, query)?;
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (authority, database) = address.split_once('/').unwrap_or((address, ""));
        let (hosts, ports) = split_authority(authority)?;

        let mut options = Self::default();
        for (name, value) in
            [("user", user), ("password", password), ("dbname", database), ("host", &hosts), ("port", &ports)]
        {
            options.0.insert(name, percent_decode_str(value).collect());
        }
        options.0.extend(Self::parse_query(query)?.0);
        options.0.retain(|_, value| !value.is_empty());
        Ok(options)
    }

    fn parse_query(query: &str) -> Result<Self, UrlError> {
        let mut options = Self::default();
        for option in query.split('&').filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').ok_or(UrlError::Shape("an option has no ="))?;
            let name = percent_decode_str(name).decode_utf8_lossy();
            let value: Vec<u8> = percent_decode_str(value).collect();
            let Some(name) = HONOURED.split_whitespace().find(|known| *known == name) else {
                check_ignorable(&name, &value)?;
                continue;
            };
            match options.0.get_mut(name) {
                // Another way to write a list.
                Some(list) if matches!(name, "host" | "hostaddr" | "port") => list.extend([b",", &value[..]].concat()),
                _ => drop(options.0.insert(name, value)),
            }
        }
        Ok(options)
    }

    pub fn bytes(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name).map(Vec::as_slice)
    }

    pub fn text(&self, name: &'static str) -> Result<Option<&str>, UrlError> {
        self.bytes(name).map(|bytes| str::from_utf8(bytes).map_err(|_| UrlError::Value(name))).transpose()
    }

    /// The items between commas.
    pub fn list(&self, name: &'static str) -> Result<Vec<&str>, UrlError> {
        Ok(self.text(name)?.map(|text| text.split(',').collect()).unwrap_or_default())
    }

    pub fn number<T: FromStr>(&self, name: &'static str) -> Result<Option<T>, UrlError> {
        self.text(name)?.map(|text| text.trim().parse().map_err(|_| UrlError::Value(name))).transpose()
    }

    pub fn choice(&self, name: &'static str, values: &'static [&'static str]) -> Result<Option<&str>, UrlError> {
        match self.text(name)? {
            Some(value) if !values.contains(&value) => Err(UrlError::Choice { name, values }),
            value => Ok(value),
        }
    }
}

/// Refuses a URL in which part of a password could be taken for a name that errors show.
fn check_shape(login: &str, address: &str, query: &str) -> Result<(), UrlError> {
    if login.contains('/') || address.contains('@') || query.contains('@') {
        return Err(UrlError::Shape("in a name, password or option, write @ as %40, / as %2F and ? as %3F"));
    }
    let mut others = query.split('&').filter(|option| !option.starts_with("password=")).chain([address]);
    if others.any(|part| part.to_ascii_lowercase().replace("sslpassword=", "").contains("password=")) {
        return Err(UrlError::Shape("options follow one ? and are joined by &"));
    }
    Ok(())
}

/// `a:1,[::1]:2` gives `a,::1` and `1,2`.
fn split_authority(authority: &str) -> Result<(String, String), UrlError> {
    let (mut hosts, mut ports) = (Vec::new(), Vec::new());
    for item in authority.split(',') {
        let (host, port) = match item.strip_prefix('[') {
            None => item.split_once(':').unwrap_or((item, "")),
            Some(bracketed) => match bracketed.split_once("]:") {
                Some(parts) => parts,
                None => (bracketed.strip_suffix(']').ok_or(UrlError::Value("host"))?, ""),
            },
        };
        hosts.push(host);
        ports.push(port);
    }
    Ok((hosts.join(","), ports.join(",")))
}

fn check_ignorable(name: &str, value: &[u8]) -> Result<(), UrlError> {
    if let Some(&(name, values)) = FIXED.iter().find(|(known, _)| *known == name) {
        if value.is_empty() || values.iter().any(|allowed| allowed.as_bytes().eq_ignore_ascii_case(value)) {
            return Ok(());
        }
        return Err(UrlError::Choice { name, values });
    }
    match UNSUPPORTED.split_whitespace().find(|known| *known == name) {
        Some(_) if value.is_empty() => Ok(()),
        Some(name) => Err(UrlError::Unsupported(name)),
        None => Err(UrlError::UnknownOption),
    }
}
