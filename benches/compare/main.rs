//! Times linfa-tally beside a plain read of memory and beside other libraries, and prints ratios.
//!
//! `cargo bench` runs every section but the parts of scikit-learn and smartcore; `benches/run` adds
//! those. Name sections to run only those: `cargo bench -- reads validation`.

mod data;
mod deployed;
mod families;
mod files;
mod python;
mod reads;
mod refined;
mod scaling;
#[cfg(feature = "smartcore")]
mod smartcore;
mod timing;
mod validation;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
type Section = (&'static str, fn() -> Outcome);

const SECTIONS: [Section; 16] = [
    ("reads", reads::run),
    ("validation", validation::run),
    ("families", reads::families),
    ("tables", refined::tables),
    ("refined", refined::run),
    ("classes", files::many_classes),
    ("layouts", families::other_layouts),
    ("dense", families::run),
    ("sparse", files::sparse),
    ("csv", files::csv),
    ("text", files::text),
    ("row", scaling::one_row),
    ("record", deployed::one_record),
    ("mixed", deployed::mixed_file),
    ("predict", deployed::predict),
    ("scaling", scaling::run),
];

fn main() -> Outcome {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let Some(unknown) =
        wanted.iter().find(|name| SECTIONS.iter().all(|(known, _)| known != name))
    {
        return Err(
            format!("no section {unknown}: try {:?}", SECTIONS.map(|(name, _)| name)).into()
        );
    }
    println!("Threads: {}. {}", rayon::current_num_threads(), python::versions()?);
    for (name, run) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n");
            run()?;
        }
    }
    Ok(())
}
