//! Gaussian naive Bayes on two features, drawn with its densities and its decision boundary.
//!
//! The animals are generated, not measured. The figure goes to the path given as an argument, or
//! to `alpacas.svg` in the temporary folder.

use std::{error::Error, f64::consts::TAU, path::PathBuf};

use linfa::prelude::*;
use linfa_tally::{GaussianNb, validate::Folds};
use ndarray::{Array2, array};
use plotters::prelude::*;
use rand::{Rng, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

/// Name, mean and standard deviation of height in cm and weight in kg, and colour.
const SPECIES: [(&str, [f64; 2], [f64; 2], RGBColor); 2] = [
    ("alpaca", [92.0, 70.0], [6.0, 12.0], RGBColor(0, 114, 178)),
    ("llama", [110.0, 125.0], [9.0, 26.0], RGBColor(213, 94, 0)),
];

fn main() -> Result<(), Box<dyn Error>> {
    let mut random = StdRng::seed_from_u64(1);
    let records = Array2::from_shape_fn((160, 2), |(row, feature)| {
        let (_, means, deviations, _) = SPECIES[row % 2];
        means[feature] + deviations[feature] * random.sample::<f64, _>(StandardNormal)
    });
    let herd = Dataset::new(records, (0..160).map(|row| SPECIES[row % 2].0).collect());

    let model = GaussianNb::params().fit(&herd)?;
    let means = model.means();
    let deviations = model.variances().sqrt();
    println!("160 generated animals. Rows: {:?}; columns: height, weight.", model.classes());
    println!("means:\n{means:.1}\nstandard deviations:\n{deviations:.1}");
    println!(
        "cross-validated accuracy: {:.3}",
        Folds::new(10).cross_validate(&GaussianNb::params(), &herd)?.scores().accuracy()
    );
    println!(
        "P(llama | 100 cm, 95 kg) = {:.3}",
        model.predict_proba(array![[100.0, 95.0]])?[(0, 1)]
    );

    let path = std::env::args_os()
        .nth(1)
        .map_or_else(|| std::env::temp_dir().join("alpacas.svg"), PathBuf::from);
    let page = SVGBackend::new(&path, (720, 540)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .caption(
            "Generated animals, with densities at 1 and 2 standard deviations",
            ("sans-serif", 20),
        )
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(56)
        .build_cartesian_2d(70.0..140.0, 20.0..210.0)?;
    let font = ("sans-serif", 16);
    let whole = &|value: &f64| format!("{value:.0}");
    let mut axes = chart.configure_mesh();
    axes.disable_mesh()
        .label_style(font)
        .x_label_formatter(whole)
        .y_label_formatter(whole)
        .x_desc("height (cm)")
        .y_desc("weight (kg)")
        .draw()?;

    for (class, (name, _, _, colour)) in SPECIES.into_iter().enumerate() {
        let animals = herd.records.rows().into_iter().skip(class).step_by(2);
        let dots = chart.draw_series(
            animals.map(|animal| Circle::new((animal[0], animal[1]), 3, colour.filled())),
        )?;
        dots.label(name).legend(move |(x, y)| Circle::new((x + 10, y), 4, colour.filled()));
        // The features are taken as independent, so the ellipses cannot tilt.
        for size in [1.0, 2.0] {
            let along = |feature: usize, unit: f64| {
                means[(class, feature)] + size * deviations[(class, feature)] * unit
            };
            let angles = (0..=60).map(|step| f64::from(step) * TAU / 60.0);
            chart.draw_series(LineSeries::new(
                angles.map(|angle| (along(0, angle.cos()), along(1, angle.sin()))),
                colour,
            ))?;
        }
    }

    // The boundary is where the label changes, going up each column of a grid.
    let mut scorer = model.row_scorer();
    let mut boundary = Vec::new();
    for height in (700..1400).map(|step| f64::from(step) / 10.0) {
        let weights = (80..840).map(|step| f64::from(step) / 4.0);
        let labels = weights
            .clone()
            .map(|weight| scorer.predict(&[height, weight]))
            .collect::<Result<Vec<_>, _>>()?;
        boundary.extend(
            weights
                .zip(labels.windows(2))
                .filter(|(_, pair)| pair[0] != pair[1])
                .map(|(weight, _)| (height, weight)),
        );
    }
    let angle = |point: &(f64, f64)| (point.1 - means[(0, 1)]).atan2(point.0 - 70.0);
    boundary.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
    let line = chart
        .draw_series(LineSeries::new(boundary.into_iter().step_by(8), BLACK.stroke_width(2)))?;
    line.label("decision boundary")
        .legend(|(x, y)| PathElement::new([(x, y), (x + 20, y)], BLACK.stroke_width(2)));
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(font)
        .draw()?;
    page.present()?;
    println!("wrote {}", path.display());
    Ok(())
}
