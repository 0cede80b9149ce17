//! A fresh database of each kind.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use tempfile::TempDir;
use tokenway::{Builder, Engine};
use tokenway_tests::stores::{Kind, Store, open_address};

use crate::work::folder;

pub struct Database {
    pub name: &'static str,
    address: String,
    /// They remove the database when they are dropped.
    _folder: Option<TempDir>,
    schema: Option<Store>,
}

impl Database {
    pub const KINDS: [fn() -> Option<Self>; 2] = [Self::sqlite, Self::postgres];

    /// Not in the system's temporary folder, which may be in memory.
    fn sqlite() -> Option<Self> {
        let folder = folder();
        let address = folder.path().join("bench.db").to_str()?.to_owned();
        Some(Self { name: "SQLite", address, _folder: Some(folder), schema: None })
    }

    pub fn postgres() -> Option<Self> {
        let schema = Kind::durable().contains(&Kind::Postgres).then(|| Store::new(Kind::Postgres))?;
        Some(Self { name: "PostgreSQL", address: schema.address(), _folder: None, schema: Some(schema) })
    }

    pub fn engine(&self) -> Engine {
        open_address(&self.address, Builder::default()).unwrap()
    }

    pub fn execute(&self, sql: &str) {
        match &self.schema {
            Some(schema) => schema.execute(sql),
            None => rusqlite::Connection::open(&self.address).unwrap().execute_batch(sql).unwrap(),
        }
    }

    /// SQL that makes an id from SQL that gives its 32 digits.
    pub fn id_from(&self, digits: &str) -> String {
        if self.schema.is_some() { format!("({digits})::uuid") } else { format!("unhex({digits})") }
    }

    /// Does now what PostgreSQL would soon do by itself, in the middle of a measurement.
    pub fn analyse(&self) {
        if self.schema.is_some() {
            assert!(
                Command::new("psql").args(["-q", "-c", "VACUUM ANALYZE", &self.address]).status().unwrap().success()
            );
        }
    }
}

/// Does `work` for each number below `count`, on 64 threads.
pub fn in_parallel(count: usize, work: impl Fn(usize) + Sync) {
    let next = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for _ in 0..64 {
            scope.spawn(|| {
                loop {
                    let number = next.fetch_add(1, Ordering::Relaxed);
                    if number >= count {
                        break;
                    }
                    work(number);
                }
            });
        }
    });
}
