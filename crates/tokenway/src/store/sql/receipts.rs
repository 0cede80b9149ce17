//! In SQL: receipts, whose table is `tokenway_requests`.

use tokenway_core::InstanceId;
use tokenway_script::Timestamp;

use super::encoding::Columns;
use super::{Cell, Database, Statement};
use crate::errors::Result;
use crate::store::{Receipt, ReceiptStore, Written};

/// A transaction's first statements. The receipt comes first, so that a repeat is known as one before anything else.
pub(super) fn begin(receipt: Option<Receipt>, root: Option<InstanceId>) -> Vec<Statement> {
    let Some(Receipt { request, at, fingerprint, answer }) = receipt else { return Vec::new() };
    let sql = "INSERT INTO tokenway_requests (id, root, at, fingerprint, answer) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT DO NOTHING";
    let row = [Cell::Text(request), root.into(), at.into(), Cell::Text(fingerprint), Cell::Text(answer)];
    vec![Statement::new(sql, row).or(Written::Repeated)]
}

impl<D: Database> ReceiptStore for D {
    fn receipt(&self, request: &str) -> Result<Option<Receipt>> {
        let rows =
            self.query("SELECT at, fingerprint, answer FROM tokenway_requests WHERE id = $1", &[request.into()])?;
        let Some(row) = rows.first() else { return Ok(None) };
        Ok(Some(Receipt {
            request: request.to_owned(),
            at: Timestamp::from_unix_micros(row.integer(0)?),
            fingerprint: row.text(1)?.to_owned(),
            answer: row.text(2)?.to_owned(),
        }))
    }

    fn add_receipt(&self, receipt: Receipt) -> Result<Written> {
        self.transact(begin(Some(receipt), None))
    }

    fn amend_receipt(&self, request: &str, answer: String) -> Result<()> {
        let sql = "UPDATE tokenway_requests SET answer = $2 WHERE id = $1";
        self.transact(vec![Statement::new(sql, [request.into(), Cell::Text(answer)])])?;
        Ok(())
    }
}
