//! Features that are present or absent.

mod compile;
mod count;
mod held_out;
mod read;
mod score;

pub use compile::{cell_terms, compile};
pub use count::count;
pub use held_out::leave_one_out;
pub use read::{cut_at, is_invalid, present_value};
pub use score::PresenceTerms;
