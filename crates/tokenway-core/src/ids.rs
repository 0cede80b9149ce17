//! The ids that users see: UUIDv7, so they sort in order of creation.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Error, ErrorCode};

fn parse(text: &str) -> Result<Uuid, Error> {
    Uuid::parse_str(text).map_err(|error| {
        Error::new(ErrorCode::InvalidInput, format!("expected a UUID, found {text:?}")).caused_by(error)
    })
}

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(inline, extend("format" = "uuid")))]
        pub struct $name(#[cfg_attr(feature = "schemars", schemars(with = "String"))] Uuid);

        // The order of the bytes, in two comparisons.
        impl Ord for $name {
            #[inline]
            fn cmp(&self, other: &Self) -> std::cmp::Ordering {
                self.0.as_u128().cmp(&other.0.as_u128())
            }
        }

        impl PartialOrd for $name {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }

        impl From<Uuid> for $name {
            fn from(id: Uuid) -> Self {
                Self(id)
            }
        }

        impl From<$name> for Uuid {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                parse(text).map(Self)
            }
        }
    };
}

id!(
    /// Names an instance of a process.
    InstanceId
);
id!(
    /// Names a user task.
    TaskId
);
id!(
    /// Names an incident.
    IncidentId
);
id!(
    /// Names a token.
    TokenId
);
id!(
    /// Names a job, over all of its attempts.
    JobId
);
id!(
    /// Names one worker's hold on a job.
    LeaseId
);
id!(
    /// Names an absence.
    AbsenceId
);
id!(
    /// Names an uploaded file.
    FileId
);
