//! Numbers and ranges in a few characters.

/// A number to about four significant digits.
pub fn short(value: f64) -> String {
    if value.is_nan() {
        "missing".into()
    } else if value != 0.0 && !(1e-4..1e12).contains(&value.abs()) && value.is_finite() {
        format!("{value:.2e}").replace(".00e", "e")
    } else if value.fract() == 0.0 || value.is_infinite() {
        format!("{}", value + 0.0)
    } else {
        let decimals = (3.0 - value.abs().log10().floor()).max(1.0) as usize;
        format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').into()
    }
}

/// A column with the values of one bin, such as `age 30–45`. The upper edge belongs to the bin.
pub fn interval(name: &str, (below, top): (f64, f64)) -> String {
    // Edges are chosen to have few digits, and rounding could make two of them one.
    let edge = |edge: f64| {
        if short(edge).parse() == Ok(edge) || !(1e-4..1e12).contains(&edge.abs()) {
            short(edge)
        } else {
            edge.to_string()
        }
    };
    match (below.is_finite(), top.is_finite()) {
        (true, true) if below < 0.0 => format!("{name} {} to {}", edge(below), edge(top)),
        (true, true) => format!("{name} {}–{}", edge(below), edge(top)),
        (true, false) => format!("{name} > {}", edge(below)),
        (false, true) => format!("{name} ≤ {}", edge(top)),
        (false, false) => format!("any {name}"),
    }
}
