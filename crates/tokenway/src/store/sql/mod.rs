//! The store for SQL databases, written once for all of them.

mod commit;
mod database;
mod deployments;
mod encoding;
mod error;
mod feed;
mod files;
mod history;
mod instances;
mod maintenance;
mod outbox;
mod purge;
mod receipts;
mod records;
mod roots;
mod schema;
mod task_lists;
mod tasks;
mod waits;

pub(crate) use database::{Cell, Database, Dialect, Row, Statement};
pub(crate) use error::{DataError, storage_error};
pub(crate) use maintenance::{PROBE_TIMEOUT, probe_statements};
pub(crate) use schema::migrations;

impl<D: Database> super::Store for D {}
