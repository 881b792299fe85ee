//! Messages, and their names.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// A value that parties send each other.
pub trait Message: Serialize + DeserializeOwned + 'static {
    /// Its name in scenario files and reports, in kebab case.
    const NAME: &'static str;
}

/// Makes each type a [`Message`] with the given name: `messages!(Vote = "vote")`.
#[macro_export]
macro_rules! messages {
    ($($type:ident $(<$parameter:ident: $bound:path>)? = $name:literal),+ $(,)?) => {$(
        impl$(<$parameter: $bound>)? $crate::Message for $type$(<$parameter>)? {
            const NAME: &'static str = $name;
        }
    )+};
}
