//! The values that a request carries.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer, ser};
use tokenway_script::Mismatch;

use crate::errors::Result;
use crate::typed::refusal;
use crate::{IntoValue, Values};

/// A request's values. `set` cannot fail, so what it could not convert is kept here until the request is run.
#[derive(Debug, Clone, Default)]
pub(crate) struct GivenValues {
    values: Values,
    refused: BTreeMap<String, Mismatch>,
}

impl GivenValues {
    pub fn insert(&mut self, name: String, value: impl IntoValue) {
        match value.try_into_value() {
            Ok(value) => {
                self.refused.remove(&name);
                self.values.insert(name, value);
            }
            Err(mismatch) => {
                let mismatch = mismatch.under(&name);
                self.refused.insert(name, mismatch);
            }
        }
    }

    /// The values, unless one of them could not be converted.
    pub fn checked(&self) -> Result<&Values> {
        if self.refused.is_empty() { Ok(&self.values) } else { Err(refusal(self.refused.values())) }
    }
}

impl From<Values> for GivenValues {
    fn from(values: Values) -> Self {
        Self { values, refused: BTreeMap::new() }
    }
}

impl Serialize for GivenValues {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.checked().map_err(ser::Error::custom)?.serialize(serializer)
    }
}

#[cfg(feature = "schemars")]
impl schemars::JsonSchema for GivenValues {
    fn inline_schema() -> bool {
        Values::inline_schema()
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        Values::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Values::json_schema(generator)
    }
}
