//! A session on one server: logging in, its settings, and noticing that no answer will come.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{Either, select};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, NoTls};

use super::deadlines;
use super::error::Failure;
use super::settings::{Host, Settings};

/// Every session shares this advisory lock, which tells it from other programs' sessions.
const MARK: i32 = i32::from_be_bytes(*b"TkWy");

/// Whatever the server's defaults are, commits are durable, each statement sees all that is committed, and nothing
/// waits for ever.
fn set_up() -> String {
    format!(
        "SELECT current_setting('server_encoding'), pg_backend_pid(), pg_is_in_recovery(),
            current_setting('transaction_read_only') = 'on',
            set_config('default_transaction_isolation', 'read committed', false),
            set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false),
            set_config('lock_timeout', '{}', false),
            set_config('idle_in_transaction_session_timeout', '{}', false),
            pg_try_advisory_lock_shared({MARK}, 0)",
        deadlines::LOCK_TRY.as_millis(),
        deadlines::STALLED_TRANSACTION.as_millis(),
    )
}

/// Ends the transactions of engines that have stopped in the middle of sending a statement or of reading its rows.
/// The server's own time-out only runs between statements.
pub(super) fn end_stalled_transactions() -> String {
    format!(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE datname = current_database() AND backend_xid IS NOT NULL
            AND wait_event IN ('ClientRead', 'ClientWrite') AND state_change < now() - interval '{} seconds'
            AND pid = ANY (ARRAY(SELECT pid FROM pg_locks
                WHERE locktype = 'advisory' AND classid = {MARK} AND objid = 0 AND objsubid = 2))",
        deadlines::STALLED_TRANSACTION.as_secs(),
    )
}

pub(super) struct Session {
    pub client: Client,
    /// Serves the socket, and ends once the client has been dropped.
    pub task: JoinHandle<()>,
    pub is_standby: bool,
    pub is_read_only: bool,
    settings: Arc<Settings>,
    host: Host,
    /// The server's process for this session.
    backend: i32,
}

impl Session {
    /// The host's name must have been looked up.
    pub async fn open(settings: &Arc<Settings>, host: Host) -> Result<Self, Failure> {
        let (client, task) = log_in(settings, &host).await?;
        let rows = client.query_typed(&set_up(), &[]).await?;
        let row = rows.first().ok_or(Failure::Lost)?;
        let encoding: String = row.try_get(0)?;
        if encoding != "UTF8" {
            return Err(Failure::Encoding(encoding));
        }
        let (backend, is_standby, is_read_only) = (row.try_get(1)?, row.try_get(2)?, row.try_get(3)?);
        Ok(Self { client, task, is_standby, is_read_only, settings: Arc::clone(settings), host, backend })
    }

    /// Waits for an answer while the server is working on it, and at most for `limit`. `upload` is the time that the
    /// request may take to get there. After a failure the session must not be used again.
    pub async fn wait<T>(
        &self,
        answer: impl Future<Output = T>,
        upload: Duration,
        limit: Duration,
    ) -> Result<T, Failure> {
        match timeout(limit, select(pin!(answer), pin!(self.watch(upload)))).await {
            Ok(Either::Left((answer, _))) => Ok(answer),
            Ok(Either::Right((failure, _))) => Err(failure),
            Err(_) => {
                // Or the server would go on with it. If it cannot be told, there is no more to be done.
                let _ = timeout(deadlines::GOODBYE, self.cancel().boxed()).await;
                Err(Failure::NoAnswer(limit))
            }
        }
    }

    /// Ends only if no answer will come. Silence alone does not tell a long statement from a frozen server.
    async fn watch(&self, upload: Duration) -> Failure {
        let began = Instant::now();
        sleep(deadlines::SILENCE + upload).await;
        loop {
            match timeout(deadlines::SILENCE, self.is_working().boxed()).await {
                // A server that refuses another session is alive.
                Ok(Ok(true) | Err(Failure::Server { .. })) => sleep(deadlines::SILENCE).await,
                Ok(Ok(false)) => return Failure::Lost,
                Ok(Err(_)) | Err(_) => return Failure::NoAnswer(began.elapsed()),
            }
        }
    }

    /// Asks in a second session. A backend that has long been waiting for its client never got the request.
    async fn is_working(&self) -> Result<bool, Failure> {
        let sql = "SELECT 1 FROM pg_stat_activity WHERE pid = $1
            AND (wait_event IS DISTINCT FROM 'ClientRead' OR state_change > now() - interval '3 seconds')";
        let (client, _) = log_in(&self.settings, &self.host).await?;
        Ok(!client.query_typed(sql, &[(&self.backend, Type::INT4)]).await?.is_empty())
    }

    async fn cancel(&self) -> Result<(), tokio_postgres::Error> {
        let token = self.client.cancel_token();
        if self.host.is_socket() {
            return token.cancel_query(NoTls).await;
        }
        token.cancel_query(self.settings.tls.clone()).await
    }
}

async fn log_in(settings: &Settings, host: &Host) -> Result<(Client, JoinHandle<()>), Failure> {
    // Servers offer no TLS on a Unix socket.
    if host.is_socket() {
        return log_in_with(settings, host, SslMode::Disable).await;
    }
    let failure = match log_in_with(settings, host, settings.ssl_mode).await {
        Ok(logged_in) => return Ok(logged_in),
        Err(failure) => failure,
    };
    // The handshake may have failed, or `pg_hba.conf` may want the other mode.
    let may_be_the_mode = matches!(failure.code(), None | Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION));
    match settings.second_ssl_mode {
        Some(mode) if may_be_the_mode => match log_in_with(settings, host, mode).await {
            // The refusal of the mode that was asked for says more.
            Err(second) if second.code().is_none() || second.code() == failure.code() => Err(failure),
            outcome => outcome,
        },
        _ => Err(failure),
    }
}

async fn log_in_with(settings: &Settings, host: &Host, mode: SslMode) -> Result<(Client, JoinHandle<()>), Failure> {
    let mut config = settings.config.clone();
    config.host(&host.name).port(host.port).ssl_mode(mode);
    if let Some(address) = host.address {
        config.hostaddr(address);
    }
    // The socket's failure reaches the caller through the client.
    if mode == SslMode::Disable {
        let (client, socket) = config.connect(NoTls).await?;
        return Ok((client, tokio::spawn(socket.map(drop))));
    }
    let (client, socket) = config.connect(settings.tls.clone()).await?;
    Ok((client, tokio::spawn(socket.map(drop))))
}
