//! A table of measurements and categories, with gaps: one model, and nothing filled in.

use linfa::prelude::*;
use linfa_tally::{Result, input::read_table, validate::Folds};

fn main() -> Result<()> {
    let table = read_table(concat!(env!("CARGO_MANIFEST_DIR"), "/data/penguins.csv"))?;
    let birds = table.named();
    for (column, values) in table.columns.iter().zip(birds.records.columns()) {
        let gaps = values.iter().filter(|value| value.is_nan()).count();
        println!(
            "{:<18} {:<9} {gaps:>2} missing  {}",
            column.name,
            column.kind,
            column.categories.join(", ")
        );
    }

    // The same as `MixedNb::params().categorical([0, 5])`.
    let params = table.mixed_params();
    println!("\n{}", Folds::new(10).cross_validate(&params, &birds)?);

    // Of the fourth bird, only the island and the year are known.
    let model = params.fit(&birds)?;
    println!("\n{:?}: {:.3}", model.classes(), model.predict_proba(birds.records())?.row(3));
    println!("\n{}", model.explain(birds.records(), 3, &"Adelie", &"Gentoo")?);
    Ok(())
}
