//! Writes a backup. It gets its name only once it is whole and synced, and never takes the place of another file.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::types::{ToSqlOutput, ValueRef};
use tempfile::NamedTempFile;

use super::open;
use crate::{Error, ErrorCode, Result};

/// SQLite takes a file with such an ending for part of the database without it.
const COMPANIONS: [&str; 3] = ["-wal", "-shm", "-journal"];

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("{} already exists", .0.display())]
    Exists(PathBuf),
    #[error("SQLite keeps names that end in -wal, -shm and -journal for itself")]
    Reserved,
    #[error("its folder does not exist")]
    NoFolder,
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
}

impl Failure {
    fn at(self, path: &Path) -> Error {
        let code = match self {
            Self::Exists(_) => ErrorCode::Conflict,
            Self::Reserved => ErrorCode::InvalidInput,
            Self::NoFolder | Self::Io(_) | Self::Sqlite(_) => ErrorCode::Storage,
        };
        Error::new(code, format!("cannot back up to {}: {self}", path.display())).caused_by(self)
    }
}

/// Copies a database as it is, whatever its version. `VACUUM INTO` reads one snapshot, and holds up no writer.
pub(crate) fn copy(source: &Path, path: &Path) -> Result<()> {
    let connection = open::existing(source)?;
    let write = || {
        let draft = Draft::new(path)?;
        let name = ToSqlOutput::Borrowed(ValueRef::Text(draft.file.path().as_os_str().as_encoded_bytes()));
        connection.execute("VACUUM INTO ?1", [name])?;
        draft.publish()
    };
    write().map_err(|failure| failure.at(path))
}

/// A backup under a temporary name. Only its owner can read it, and dropping it deletes it.
struct Draft {
    file: NamedTempFile,
    path: PathBuf,
}

impl Draft {
    fn new(path: &Path) -> Result<Self, Failure> {
        let path = std::path::absolute(path)?;
        for ending in [""].into_iter().chain(COMPANIONS) {
            let mut name = path.clone().into_os_string();
            name.push(ending);
            if Path::new(&name).symlink_metadata().is_ok() {
                return Err(Failure::Exists(name.into()));
            }
        }
        if COMPANIONS.iter().any(|ending| path.to_string_lossy().ends_with(ending)) {
            return Err(Failure::Reserved);
        }
        let folder = path.parent().filter(|folder| folder.is_dir()).ok_or(Failure::NoFolder)?;
        let file = tempfile::Builder::new().prefix("tokenway-backup-").suffix(".partial").tempfile_in(folder)?;
        Ok(Self { file, path })
    }

    fn publish(self) -> Result<(), Failure> {
        self.file.as_file().sync_all()?;
        match self.file.persist_noclobber(&self.path) {
            Ok(_) => {}
            Err(refusal) if refusal.error.kind() == io::ErrorKind::AlreadyExists => {
                return Err(Failure::Exists(self.path));
            }
            Err(refusal) => return Err(refusal.error.into()),
        }
        // The new name is durable once its folder is. Windows cannot open a folder.
        if cfg!(unix)
            && let Some(folder) = self.path.parent()
        {
            File::open(folder)?.sync_all()?;
        }
        Ok(())
    }
}

/// A backup that is filled with the rows of another kind of database.
#[cfg(feature = "postgres")]
pub(crate) struct Import {
    connection: rusqlite::Connection,
    draft: Draft,
}

#[cfg(feature = "postgres")]
impl Import {
    /// Makes the empty tables of this schema version.
    pub fn begin(path: &Path, version: i64) -> Result<Self> {
        let mut batches = crate::store::sql::migrations(&super::DIALECT, 0)?;
        batches.truncate(batches.len() - crate::store::sql::migrations(&super::DIALECT, version)?.len());
        let make = || {
            let draft = Draft::new(path)?;
            let connection = rusqlite::Connection::open(draft.file.path())?;
            // A draft that fails is deleted, so it needs no journal.
            connection.execute_batch("PRAGMA journal_mode = OFF; BEGIN")?;
            connection.execute_batch(&batches.concat())?;
            open::write_header(&connection, version)?;
            connection.execute_batch("DELETE FROM tokenway_meta")?;
            Ok(Self { connection, draft })
        };
        make().map_err(|failure: Failure| failure.at(path))
    }

    /// Each table's name, and its columns with commas between them.
    pub fn tables(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT t.name, group_concat(c.name) FROM sqlite_schema t, pragma_table_info(t.name) c
            WHERE t.type = 'table' AND t.name LIKE 'tokenway%' GROUP BY t.name";
        let read = || self.connection.prepare(sql)?.query_map([], |row| row.try_into())?.collect();
        self.explain(read())
    }

    pub fn insert(&self, table: &str, columns: &str, rows: &[crate::store::sql::Row]) -> Result<()> {
        let places = vec!["?"; columns.split(',').count()].join(",");
        let sql = format!("INSERT INTO {table} ({columns}) VALUES ({places})");
        let mut statement = self.explain(self.connection.prepare_cached(&sql))?;
        for row in rows {
            self.explain(statement.execute(rusqlite::params_from_iter(row)))?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.explain(self.connection.execute_batch("COMMIT"))?;
        let Self { connection, draft } = self;
        drop(connection);
        let path = draft.path.clone();
        draft.publish().map_err(|failure| failure.at(&path))
    }

    fn explain<T>(&self, outcome: rusqlite::Result<T>) -> Result<T> {
        outcome.map_err(|error| Failure::from(error).at(&self.draft.path))
    }
}
