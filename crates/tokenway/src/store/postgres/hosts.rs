//! Finds the server to use among those that the URL names, giving each its own time to answer.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rand::seq::SliceRandom;
use tokio::net::lookup_host;
use tokio::time::timeout;

use super::connection::Connection;
use super::driver::Driver;
use super::error::Failure;
use super::session::Session;
use super::settings::{Host, Settings, Wanted};

/// A read-only server is used this long before a writable one is looked for again.
const STOPGAP_LIFE: Duration = Duration::from_secs(1);

pub(super) struct Hosts {
    settings: Arc<Settings>,
    /// For each host, when it last failed, unless it has worked since.
    failed_at: Mutex<Vec<Option<Instant>>>,
}

impl Hosts {
    pub fn new(settings: Settings) -> Self {
        Self { failed_at: Mutex::new(vec![None; settings.hosts.len()]), settings: Arc::new(settings) }
    }

    pub fn place(&self) -> &str {
        &self.settings.place
    }

    /// Connects to the first server that can be written to. If there is none and the URL allows it, a read-only one
    /// serves for a moment. `deadline` is for all hosts together.
    pub fn connect(&self, deadline: Option<Instant>) -> Result<Connection, Failure> {
        let mut stopgap = None;
        let mut failures = Vec::new();
        for index in self.order() {
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) && !failures.is_empty() {
                break;
            }
            let host = &self.settings.hosts[index];
            let driver = Driver::new()?;
            match driver.run(self.open(host, deadline)) {
                Ok(session) if !session.is_read_only || self.settings.wanted == Wanted::ReadOnly => {
                    self.failed_at.lock()[index] = None;
                    return Ok(Connection::new(driver, session, None));
                }
                Ok(session) => stopgap = stopgap.or(Some((driver, session))),
                Err(failure) => failures.push((host.to_string(), failure)),
            }
            self.failed_at.lock()[index] = Some(Instant::now());
        }
        if let Some((driver, session)) = stopgap {
            return Ok(Connection::new(driver, session, Some(Instant::now() + STOPGAP_LIFE)));
        }
        if self.settings.hosts.len() == 1 {
            return Err(failures.remove(0).1);
        }
        Err(Failure::Hosts(failures))
    }

    /// Hosts that have failed come last, so that a hung one does not delay every new connection.
    fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.settings.hosts.len()).collect();
        if self.settings.shuffles_hosts {
            order.shuffle(&mut rand::rng());
        }
        let failed_at = self.failed_at.lock();
        order.sort_by_key(|index| failed_at[*index]);
        order
    }

    /// Tries each of a host's addresses.
    async fn open(&self, host: &Host, deadline: Option<Instant>) -> Result<Session, Failure> {
        let mut outcome = Err(Failure::Io(std::io::ErrorKind::AddrNotAvailable.into()));
        for host in self.within(deadline, self.resolve(host)).await? {
            let opened = self.within(deadline, Session::open(&self.settings, host)).await;
            match opened.and_then(|session| self.check_kind(session)) {
                Ok(session) if !session.is_read_only => return Ok(session),
                other if outcome.is_err() => outcome = other,
                _ => {}
            }
        }
        outcome
    }

    async fn resolve(&self, host: &Host) -> Result<Vec<Host>, Failure> {
        if host.is_socket() || host.address.is_some() {
            return Ok(vec![host.clone()]);
        }
        let found = lookup_host((host.name.as_str(), host.port)).await?;
        let mut hosts: Vec<Host> = found.map(|found| Host { address: Some(found.ip()), ..host.clone() }).collect();
        if self.settings.shuffles_hosts {
            hosts.shuffle(&mut rand::rng());
        }
        Ok(hosts)
    }

    async fn within<T>(
        &self,
        deadline: Option<Instant>,
        step: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let left = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        let limit = self.settings.connect_timeout.min(left);
        timeout(limit, step).await.map_err(|_| Failure::ConnectTimeout(limit))?
    }

    fn check_kind(&self, session: Session) -> Result<Session, Failure> {
        match self.settings.wanted {
            Wanted::Primary if session.is_standby => Err(Failure::Unsuitable("a standby")),
            Wanted::ReadWrite if session.is_read_only => Err(Failure::Unsuitable("read-only")),
            Wanted::ReadOnly if !session.is_read_only => Err(Failure::Unsuitable("writable")),
            _ => Ok(session),
        }
    }
}
