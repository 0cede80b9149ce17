//! Reading a view's values as an application's own type.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Event, Instance, Job};
use crate::{Error, ErrorCode, IncidentKind, Result, typed};

/// Whether a view's values were left out, because its caller may not see them. Receipts store it.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Withheld(pub bool);

/// It is no part of a view's JSON, and a view equals what is read back from that.
impl PartialEq for Withheld {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Withheld {
    /// Without this, a type whose fields are all optional would be read as if nothing were set.
    fn refuse(self, what: &str) -> Result<()> {
        if self.0 {
            return Err(Error::new(ErrorCode::Forbidden, format!("only the operator or an admin may read {what}")));
        }
        Ok(())
    }
}

impl Instance {
    /// Its top-level variables, as a type of your own. Variables that the type does not name are left out.
    ///
    /// ```
    /// # use tokenway::{Decimal, Engine, Start};
    /// # let engine = Engine::in_memory();
    /// # engine.load_str("{process: claim, variables: {total: 0}, nodes: {a: {type: start, next: b}, b: {type: end}}}")?;
    /// #[derive(serde::Deserialize)]
    /// struct Outcome {
    ///     total: Decimal,
    /// }
    ///
    /// let outcome: Outcome = engine.start(Start::new("claim").set("total", 19.99))?.read()?;
    /// assert_eq!(outcome.total, Decimal::new(1999, 2));
    /// # Ok::<(), tokenway::Error>(())
    /// ```
    ///
    /// A number is read exactly as a [`Decimal`](crate::Decimal), as an integer if it is whole and in range, and as the
    /// nearest float in an `f64` or a `serde_json::Value`. In flattened fields and in enums with `tag` or `untagged`, a
    /// number that has more digits than a float holds is offered as text, which a `Decimal` takes and an `f64` refuses.
    /// Other decimals lose their trailing zeros there: `99.90` is read as `99.9`.
    ///
    /// # Errors
    ///
    /// `invalid_input` if a variable does not fit, with its path, as in `lines[1].amount`. `forbidden` for the view of a
    /// user or a worker, which has no variables. `storage` if the instance is damaged.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        self.withheld.refuse("an instance's variables")?;
        if let Some(damage) = self.incidents.iter().find(|incident| incident.kind == IncidentKind::Unreadable) {
            return Err(Error::new(ErrorCode::Storage, damage.message.clone()));
        }
        typed::read(&self.variables)
    }
}

impl Job {
    /// Its task's `input`, as a type of your own. See [`Instance::read`].
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        typed::read(&self.values)
    }
}

impl Event {
    /// The values that were given, as a type of your own. A user's view is `forbidden`. See [`Instance::read`].
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        self.withheld.refuse("an event's values")?;
        typed::read(&self.values)
    }
}
