//! How long anything waits. `docs/storage.md` states these.

use std::time::Duration;

/// For a free connection.
pub(super) const POOL: Duration = Duration::from_secs(10);

/// For a lock, at one try. In between, the caller holds no connection and no other lock.
pub(super) const LOCK_TRY: Duration = Duration::from_millis(100);

/// For a lock, over all tries. It outlasts [`STALLED_TRANSACTION`].
pub(super) const LOCK: Duration = Duration::from_secs(30);

/// For an engine's next word within a transaction. After that the transaction is ended, and its locks with it.
pub(super) const STALLED_TRANSACTION: Duration = Duration::from_secs(10);

/// Between the signs of life of an engine that runs scripts within a transaction.
pub(super) const HEARTBEAT: Duration = Duration::from_secs(2);

/// For an answer, before the server is asked whether it is working on one, and then for the answer to that.
pub(super) const SILENCE: Duration = Duration::from_secs(5);

/// For an answer that the server is working on.
pub(super) const STATEMENT: Duration = Duration::from_secs(120);

/// The same, in a migration.
pub(super) const MIGRATION: Duration = Duration::from_secs(6 * 3600);

/// For a last word on a connection that is being dropped.
pub(super) const GOODBYE: Duration = Duration::from_millis(200);
