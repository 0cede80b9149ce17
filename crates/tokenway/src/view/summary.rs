//! What a process says of its own instances: their title and summary. Both are worked out at each look.

use serde::{Deserialize, Serialize};
use tokenway_core::{Context, evaluate_shown, find};
use tokenway_model::{Definition, SummaryTable};
use tokenway_script::{Fault, Name, shorten};

use crate::{Shown, Status, Value};

/// In characters.
const LONGEST_TITLE: usize = 200;

/// A process's own account of an instance, in plain text. Empty if the process has no `summary`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Summary {
    /// The text above the table.
    pub text: String,
    /// Values with their labels, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub show: Vec<Shown>,
    /// The table's headings.
    pub columns: Vec<String>,
    /// The table's cells, row by row.
    pub rows: Vec<Vec<String>>,
    /// The places of the rows that stand out, from 0. A cancelled instance has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub highlighted: Vec<usize>,
}

/// An instance as its title and summary see it.
pub(super) struct TopLevel<'a> {
    pub context: &'a Context<'a>,
    pub definition: &'a Definition,
    pub variables: &'a [(Name, Value)],
    pub status: Status,
}

impl TopLevel<'_> {
    fn read(&self, name: &str) -> Option<Value> {
        match find(self.variables, name) {
            Some(value) => Some(value.clone()),
            None if self.definition.strict => None,
            None => Some(Value::Null),
        }
    }

    /// A title that fails has "…" for its values, so that a list can still be shown.
    pub fn title(&self) -> Option<String> {
        let template = self.definition.instance_title.as_ref()?;
        let title = match template.evaluate(&self.context.setting(), &|name| self.read(name)) {
            Ok(value) => value.to_string(),
            Err(_) => template.without_values(),
        };
        let title = title.trim();
        if title.is_empty() { None } else { Some(shorten(title, LONGEST_TITLE)) }
    }

    pub fn summary(&self) -> Result<Summary, Fault> {
        let mut summary = Summary::default();
        let Some(source) = &self.definition.summary else { return Ok(summary) };
        let (setting, read) = (self.context.setting(), |name: &str| self.read(name));
        let text = match (self.status, &source.if_cancelled) {
            (Status::Cancelled, Some(text)) => Some(text),
            _ => source.text.as_ref(),
        };
        if let Some(template) = text {
            summary.text = template.evaluate(&setting, &read)?.to_string();
        }
        summary.show = evaluate_shown(&source.show, &setting, &read, &|_| false)?;
        if let Some(table) = &source.table {
            self.fill_table(table, &mut summary)?;
        }
        Ok(summary)
    }

    fn fill_table(&self, table: &SummaryTable, summary: &mut Summary) -> Result<(), Fault> {
        let Context { limits, stopwatch, .. } = self.context;
        let (setting, read) = (self.context.setting(), |name: &str| self.read(name));
        let rows = table.rows.evaluate(&setting, &read)?;
        if rows.as_list().is_none() && !rows.is_null() {
            return Err(Fault::Failed(format!("`rows` must give a list, found {}", rows.kind())));
        }
        let (began, mut bytes) = (stopwatch(), 0);
        let mut admit = |added: usize| {
            bytes += added;
            if bytes > limits.value_bytes || stopwatch() - began > limits.script_time {
                return Err(Fault::Limit("its table passes the limits of one value and one script".to_owned()));
            }
            Ok(())
        };
        for (heading, _) in &table.columns {
            let heading = heading.evaluate(&setting, &read)?.to_string();
            admit(heading.len())?;
            summary.columns.push(heading);
        }
        for (index, row) in (0i64..).zip(rows.as_list().unwrap_or_default()) {
            let read_row = |name: &str| match name {
                "row" => Some(row.clone()),
                "row_index" => Some(index.into()),
                _ => read(name),
            };
            // In a cancelled instance it is nobody's turn, and nobody has won.
            if let Some(highlight) = &table.highlight
                && self.status != Status::Cancelled
                && highlight.test(&setting, &read_row)?
            {
                summary.highlighted.push(summary.rows.len());
            }
            let cells = table.columns.iter().map(|(_, cell)| Ok(cell.evaluate(&setting, &read_row)?.to_string()));
            let cells = cells.collect::<Result<Vec<_>, Fault>>()?;
            admit(cells.iter().map(String::len).sum())?;
            summary.rows.push(cells);
        }
        Ok(())
    }
}
