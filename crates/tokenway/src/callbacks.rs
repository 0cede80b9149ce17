//! An application's code that runs in the middle of a command. A panic there must not leave the command half done.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Calendar, Directory, Values};

/// The callback's answer, or an empty one if it panics.
pub(crate) fn or_nothing<T: Default>(what: &str, callback: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(callback)).inspect_err(|_| tracing::error!("{what} panicked")).unwrap_or_default()
}

/// A directory whose panics deny.
pub(crate) struct Guarded<D>(pub D);

impl<D: Directory> Directory for Guarded<D> {
    fn groups(&self, user: &str) -> Vec<String> {
        or_nothing("the directory", || self.0.groups(user))
    }

    fn calendar(&self) -> Calendar {
        or_nothing("the directory", || self.0.calendar())
    }

    fn members(&self, group: &str) -> Vec<String> {
        or_nothing("the directory", || self.0.members(group))
    }

    fn is_member(&self, user: &str, group: &str) -> bool {
        or_nothing("the directory", || self.0.is_member(user, group))
    }

    fn display_name(&self, user: &str) -> Option<String> {
        or_nothing("the directory", || self.0.display_name(user))
    }

    fn details(&self, user: &str) -> Values {
        or_nothing("the directory", || self.0.details(user))
    }

    fn allows_user(&self, user: &str) -> bool {
        or_nothing("the directory", || self.0.allows_user(user))
    }
}
