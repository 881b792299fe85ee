//! How protocols and realizations make themselves known to the runner. Scenario validation,
//! `uclab list` and the reference tables all come from these declarations.

mod planned;
mod protocol;
mod protocols;
mod realization;

#[doc(hidden)]
pub use crate::registry::planned::Planned;
pub use crate::registry::protocol::{Experiment, Protocol};
pub use crate::registry::protocols::Registry;
pub use crate::registry::realization::{Factory, Interface, Realization};
pub use crate::spec::attack::{Attack, Finding, Target};
#[doc(hidden)]
pub use crate::spec::declarations::{CheckSpec, Field, Functionality, MessageSpec};
pub use crate::spec::declarations::{Layer, Spec};
pub use crate::spec::key::Key;
pub use crate::spec::parameter::{Kind, Parameter};
pub use crate::spec::settings::{Invalid, Settings};
#[doc(hidden)]
pub use crate::spec::settings::{Usage, parse_duration};
