//! Features that are present or absent.

mod count;
mod held_out;
mod read;
mod score;
mod tables;

pub use count::count;
pub use held_out::leave_one_out;
pub use read::is_invalid;
pub use score::PresenceTerms;
pub use tables::{PresenceFormula, compile, compile_together};
