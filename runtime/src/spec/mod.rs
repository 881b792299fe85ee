//! What a protocol declares about itself.

pub(crate) mod attack;
pub(crate) mod declarations;
pub(crate) mod key;
pub(crate) mod parameter;
pub(crate) mod settings;
