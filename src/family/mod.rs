//! The families of distributions: a file for each, with its formulas.
//!
//! A family names the statistics that it counts, and hands its formulas to one of the `kernels`.

mod bernoulli;
mod binned;
mod categorical;
mod complement;
mod gaussian;
mod mixed;
mod multinomial;
mod robinson;

pub use bernoulli::Bernoulli;
pub use binned::Binned;
pub use categorical::Categorical;
pub use complement::Complement;
pub use gaussian::Gaussian;
pub use mixed::Mixed;
pub use multinomial::Multinomial;
pub use robinson::Robinson;
pub(crate) use robinson::beliefs;
