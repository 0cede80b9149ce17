//! Fresh, empty stores of each kind, which are removed when they are dropped.

use std::env;
use std::io::Write;
use std::sync::{Once, OnceLock};

use tempfile::TempDir;
use tokenway::{Builder, Engine, Result};

const POSTGRES_VARIABLE: &str = "TOKENWAY_TEST_POSTGRES";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Memory,
    Sqlite,
    Postgres,
}

impl Kind {
    /// Every kind that can be tested here.
    pub fn all() -> Vec<Self> {
        [vec![Self::Memory], Self::durable()].concat()
    }

    /// The databases that can be tested here.
    pub fn durable() -> Vec<Self> {
        [Self::Sqlite].into_iter().chain(postgres_url().map(|_| Self::Postgres)).collect()
    }
}

/// The database for tests, if there is one. CI must have one.
pub fn postgres_url() -> Option<String> {
    let url = env::var(POSTGRES_VARIABLE).ok().filter(|url| !url.is_empty());
    if url.is_none() {
        assert!(env::var_os("CI").is_none(), "in CI, {POSTGRES_VARIABLE} must name a PostgreSQL database");
        static SAID: Once = Once::new();
        // Unlike `eprintln!`, this is shown for a test that passes too.
        SAID.call_once(|| {
            let notice = format!("PostgreSQL is SKIPPED: {POSTGRES_VARIABLE} is not set\n");
            std::io::stderr().write_all(notice.as_bytes()).unwrap();
        });
    }
    url
}

pub struct Store(Place);

enum Place {
    Memory(OnceLock<Engine>),
    Folder(TempDir),
    Schema { url: String, name: String },
}

impl Store {
    pub fn new(kind: Kind) -> Self {
        Self(match kind {
            Kind::Memory => Place::Memory(OnceLock::new()),
            Kind::Sqlite => Place::Folder(TempDir::new().unwrap()),
            Kind::Postgres => {
                let url = postgres_url().expect("there is no PostgreSQL database for tests");
                let name = format!("test_{:016x}", rand::random::<u64>());
                execute(&url, &format!("CREATE SCHEMA {name}")).expect("cannot make a schema for the test");
                Place::Schema { url, name }
            }
        })
    }

    /// A database's path or URL, as `--db` takes it.
    pub fn address(&self) -> String {
        match &self.0 {
            Place::Memory(_) => panic!("memory has no address"),
            Place::Folder(folder) => folder.path().join("tokenway.db").to_str().unwrap().to_owned(),
            Place::Schema { url, name } => {
                format!("{url}{}options=-csearch_path%3D{name}", if url.contains('?') { '&' } else { '?' })
            }
        }
    }

    /// A new engine on a database. Memory cannot be opened again, so there it is always the first engine.
    pub fn open(&self, builder: Builder) -> Result<Engine> {
        match &self.0 {
            Place::Memory(engine) => Ok(engine.get_or_init(|| builder.in_memory()).clone()),
            _ => open_address(&self.address(), builder),
        }
    }

    /// Runs SQL on a database.
    pub fn execute(&self, sql: &str) {
        match self.0 {
            Place::Folder(_) => rusqlite::Connection::open(self.address()).unwrap().execute_batch(sql).unwrap(),
            _ => execute(&self.address(), sql).unwrap(),
        }
    }

    /// [`Store::open`] with the default settings.
    #[track_caller]
    pub fn engine(&self) -> Engine {
        self.open(Engine::builder()).unwrap()
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if let Place::Schema { url, name } = &self.0
            && let Err(error) = execute(url, &format!("DROP SCHEMA {name} CASCADE"))
        {
            eprintln!("the schema {name} is left behind: {error}");
        }
    }
}

pub fn open_address(address: &str, builder: Builder) -> Result<Engine> {
    if address.contains("://") { builder.postgres(address) } else { builder.sqlite(address) }
}

fn execute(url: &str, sql: &str) -> Result<(), tokio_postgres::Error> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await?;
        tokio::spawn(connection);
        client.batch_execute(sql).await
    })
}
