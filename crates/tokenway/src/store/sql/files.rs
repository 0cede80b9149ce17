//! In SQL: files.

use tokenway_core::{FileId, FileUse, InstanceId};
use tokenway_script::Timestamp;

use super::encoding::{Columns, indexable, json_cell};
use super::{Cell, DataError, Database, Statement, receipts};
use crate::errors::Result;
use crate::store::{FileStore, Receipt, StoredFile, Written};

impl From<FileId> for Cell {
    fn from(id: FileId) -> Self {
        Self::Id(id.into())
    }
}

/// Part of a commit. Each file's row is changed, so that whoever is about to remove it notices.
pub(super) fn attach(root: InstanceId, uses: &[FileUse], needed: &[FileId]) -> Vec<Statement> {
    let mut statements = Vec::new();
    for same_file in uses.chunk_by(|one, other| one.file == other.file) {
        let file = same_file[0].file;
        let claim = Statement::new(
            "UPDATE tokenway_files SET expires = NULL, claims = claims + 1 WHERE id = $1",
            [file.into()],
        );
        statements.push(if needed.contains(&file) { claim.or(Written::FileGone) } else { claim });
        for reader in same_file.iter().filter_map(|used| used.reader.as_deref()).chain([""]) {
            let sql = "INSERT INTO tokenway_file_uses (file, root, reader)
                SELECT id, $2, $3 FROM tokenway_files WHERE id = $1 ON CONFLICT DO NOTHING";
            statements.push(Statement::new(sql, [file.into(), root.into(), indexable(reader)]));
        }
    }
    statements
}

/// Removes the submitted files that no root holds any more.
pub(super) fn drop_unused(database: &impl Database) -> Result<()> {
    let sql = "SELECT id, claims FROM tokenway_files f
        WHERE expires IS NULL AND NOT EXISTS (SELECT 1 FROM tokenway_file_uses u WHERE u.file = f.id)";
    remove(database, database.query(sql, &[])?)
}

/// Each row is a file's id and its claims. One that a commit has claimed since it was read stays.
fn remove(database: &impl Database, rows: Vec<Vec<Cell>>) -> Result<()> {
    // A transaction for each, since a large file keeps other writers waiting.
    for row in rows {
        let content = Statement::new("DELETE FROM tokenway_file_contents WHERE id = $1", [Cell::Id(row.id(0)?)]);
        let file = Statement::new("DELETE FROM tokenway_files WHERE id = $1 AND claims = $2", row);
        database.transact(vec![file.or(Written::Stale), content])?;
    }
    Ok(())
}

impl<D: Database> FileStore for D {
    fn add_file(&self, stored: StoredFile, content: Vec<u8>, receipt: Option<Receipt>) -> Result<Written> {
        let id = stored.file.id;
        let mut statements = receipts::begin(receipt, None);
        statements.push(Statement::new(
            "INSERT INTO tokenway_files (id, uploader, size, expires, claims, record) VALUES ($1, $2, $3, $4, 0, $5)",
            [
                id.into(),
                indexable(&stored.uploader),
                Cell::count(stored.file.size),
                stored.expires.into(),
                json_cell(&stored)?,
            ],
        ));
        let sql = "INSERT INTO tokenway_file_contents (id, content) VALUES ($1, $2)";
        statements.push(Statement::new(sql, [id.into(), Cell::Bytes(content)]));
        self.transact(statements)
    }

    fn file(&self, id: FileId) -> Result<Option<StoredFile>> {
        let rows = self.query("SELECT record, expires FROM tokenway_files WHERE id = $1", &[id.into()])?;
        let Some(row) = rows.first() else { return Ok(None) };
        Ok(Some(StoredFile { expires: row.integer(1).ok().map(Timestamp::from_unix_micros), ..row.json(0)? }))
    }

    fn file_content(&self, id: FileId) -> Result<Option<Vec<u8>>> {
        let mut rows = self.query("SELECT content FROM tokenway_file_contents WHERE id = $1", &[id.into()])?;
        match rows.pop().and_then(|mut row| row.pop()) {
            None => Ok(None),
            Some(Cell::Bytes(content)) => Ok(Some(content)),
            // SQLite cannot tell 16 bytes from an id.
            Some(Cell::Id(content)) => Ok(Some(content.as_bytes().to_vec())),
            Some(_) => Err(DataError::Missing("a file's content").into()),
        }
    }

    fn waiting_uploads(&self, uploader: &str, now: Timestamp) -> Result<(u64, u64)> {
        let sql = "SELECT size FROM tokenway_files WHERE uploader = $1 AND expires > $2";
        let rows = self.query(sql, &[indexable(uploader), now.into()])?;
        let bytes = rows.iter().map(|row| row.integer(0)).sum::<Result<i64>>()?;
        Ok((rows.len() as u64, bytes.unsigned_abs()))
    }

    fn roots_with_file(&self, id: FileId) -> Result<Vec<InstanceId>> {
        let rows = self.query("SELECT root FROM tokenway_file_uses WHERE file = $1 AND reader = ''", &[id.into()])?;
        rows.iter().map(|row| Ok(row.id(0)?.into())).collect()
    }

    fn has_read_file(&self, id: FileId, user: &str) -> Result<bool> {
        let sql = "SELECT root FROM tokenway_file_uses WHERE file = $1 AND reader = $2 LIMIT 1";
        Ok(!self.query(sql, &[id.into(), indexable(user)])?.is_empty())
    }

    fn drop_expired_uploads(&self, now: Timestamp) -> Result<()> {
        remove(self, self.query("SELECT id, claims FROM tokenway_files WHERE expires <= $1", &[now.into()])?)
    }
}
