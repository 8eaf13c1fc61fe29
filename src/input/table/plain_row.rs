//! The short cut for a row of nothing but plain numbers and unquoted names.
//!
//! A branch on each byte or cell is often mispredicted. So cells are found with bit masks, 64 bytes
//! at a time, zeros are passed over, and short numbers are read without a loop. On cells of a few
//! digits, that takes about 40% less time than handing each to fast-float2.

use fearless_simd::{prelude::*, u8x64};

use crate::kernels::vectorized;

/// What a column of the file is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Skip,
    /// A label or a category, which goes to this place among the names.
    Name(u32),
    /// The feature of this index.
    Number(u32),
}

/// Writes the row at the start of `text` to `values` and `names`, and gives its length. `None`
/// leaves the row to the general parser: it has quotes, padding or anything else.
#[inline]
pub fn read<'t>(
    text: &'t str,
    delimiter: u8,
    uses: &[Use],
    values: &mut [f64],
    names: &mut [&'t str],
) -> Option<usize> {
    vectorized!(simd => read_with(simd, text, delimiter, uses, values, names))
}

#[inline(always)]
fn read_with<'t, S: Simd>(
    simd: S,
    text: &'t str,
    delimiter: u8,
    uses: &[Use],
    values: &mut [f64],
    names: &mut [&'t str],
) -> Option<usize> {
    // A cell of a lone zero is never visited, so it has to be the default.
    values.fill(0.0);
    names.fill("0");
    let mut at = 0;
    let mut column = 0;
    loop {
        let window = u8x64::from_slice(simd, text.as_bytes().get(at..at + 64)?);
        let newlines = window.simd_eq(b'\n').to_bitmask();
        let in_row = newlines ^ newlines.wrapping_sub(1);
        let ends = (window.simd_eq(delimiter).to_bitmask() | newlines) & in_row;
        if ends == 0 || window.simd_eq(b'"').to_bitmask() & in_row != 0 {
            return None;
        }
        let leading_zeros = (ends << 1 | 1) & window.simd_eq(b'0').to_bitmask();
        let mut unread = ends & !(leading_zeros << 1);
        while unread != 0 {
            let end = unread.trailing_zeros() as usize;
            let earlier = ends & ((1 << end) - 1);
            let start = at + 64 - earlier.leading_zeros() as usize;
            let end = at + end;
            match *uses.get(column + earlier.count_ones() as usize)? {
                Use::Number(feature) => {
                    values[feature as usize] = number(&text.as_bytes()[start..], end - start)?;
                }
                Use::Name(place) => names[place as usize] = &text[start..end],
                Use::Skip => {}
            }
            unread &= unread - 1;
        }
        column += ends.count_ones() as usize;
        at += 64 - ends.leading_zeros() as usize;
        if newlines != 0 {
            return (column == uses.len()).then_some(at);
        }
    }
}

/// The number in the first `length` bytes of `rest`. An empty cell is NaN.
#[inline(always)]
fn number(rest: &[u8], length: usize) -> Option<f64> {
    match rest[..length] {
        [] => return Some(f64::NAN),
        [digit @ b'0'..=b'9'] => return Some(f64::from(digit - b'0')),
        // A zero in front may mark a code.
        [b'0', second, ..] if second != b'.' => return None,
        _ => {}
    }
    let sign = usize::from(rest[0] == b'-');
    if let Some(size) = short_number(&rest[sign..], length - sign) {
        return Some(size * [1.0, -1.0][sign]);
    }
    fast_float2::parse(&rest[..length]).ok().filter(|value: &f64| value.is_finite())
}

/// Up to eight digits with at most one point among them. Their integer and its power of ten are
/// exact, so the one division rounds correctly.
#[inline(always)]
fn short_number(rest: &[u8], length: usize) -> Option<f64> {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    const DIVISORS: [f64; 9] = [1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1.0, 1.0];
    let bytes = rest.first_chunk().filter(|_| (1..=8).contains(&length))?;
    // Digits become their values, and the cell moves to the top, behind zeros.
    let cell = (u64::from_le_bytes(*bytes) ^ (EACH_BYTE * u64::from(b'0'))) << (64 - 8 * length);
    // The lowest bit of each byte above 9, which has to be the one point.
    let point = ((cell.wrapping_add(EACH_BYTE * (0x80 - 10)) | cell) >> 7) & EACH_BYTE;
    if point.count_ones() > u32::from(length > 1)
        || cell & (point * 0xff) != point * u64::from(b'.' ^ b'0')
    {
        return None;
    }
    let before_point = point.saturating_sub(1);
    let digits = (cell & before_point) << 8 | cell & !(before_point | (point * 0xff));
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let whole = (fours as u32) * 10_000 + (fours >> 32) as u32;
    Some(f64::from(whole) / DIVISORS[point.trailing_zeros() as usize / 8])
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;

    fn plain_number(cell: &str) -> Option<f64> {
        let is_code = cell.len() > 1 && cell.starts_with('0') && !cell.starts_with("0.");
        cell.parse().ok().filter(|value: &f64| value.is_finite() && !is_code)
    }

    #[test]
    fn every_short_spelling_is_read_as_rust_reads_it() {
        let alphabet = ["0", "1", "9", ".", "-", "+", "e", "/", ":", " ", "é"];
        let mut cells = vec![String::new()];
        for _ in 0..5 {
            cells =
                cells.iter().flat_map(|cell| alphabet.map(|next| cell.clone() + next)).collect();
            for cell in &cells {
                let found = number(format!("{cell},12345678").as_bytes(), cell.len());
                assert_eq!(found.map(f64::to_bits), plain_number(cell).map(f64::to_bits), "{cell}");
            }
        }
    }

    #[test]
    fn rows_are_read_as_splitting_reads_them() {
        let mut random = SmallRng::seed_from_u64(1);
        for _ in 0..3_000 {
            let width = random.gen_range(1..60);
            let mut cells: Vec<String> = (0..width + 2)
                .map(|_| {
                    let size = 10_f64.powi(random.gen_range(0..10));
                    let value = random.gen_range(-size..size);
                    let places = random.gen_range(0..9);
                    if random.gen_bool(0.5) { "0".into() } else { format!("{value:.places$}") }
                })
                .collect();
            let mut uses: Vec<Use> = (0..width as u32).map(Use::Number).collect();
            uses.insert(random.gen_range(0..=width), Use::Skip);
            uses.insert(random.gen_range(0..=width + 1), Use::Name(0));
            let of =
                |wanted: fn(&Use) -> bool| cells.iter().zip(&uses).filter(move |c| wanted(c.1));
            let label = of(|used| *used == Use::Name(0)).next().unwrap().0.clone();
            let expected: Vec<f64> =
                of(|used| matches!(used, Use::Number(_))).map(|c| c.0.parse().unwrap()).collect();

            let found = |cells: &[String]| {
                let text = cells.join(";") + "\n" + &"\"1\";2\n".repeat(20);
                let mut values = vec![f64::NAN; width];
                let mut names = [""];
                let length = read(&text, b';', &uses, &mut values, &mut names)?;
                Some((length, values, names[0].to_owned()))
            };
            assert_eq!(found(&cells), Some((cells.join(";").len() + 1, expected, label)));
            assert_eq!(found(&cells[1..]), None);
            assert_eq!(found(&[&cells[..], &["0".into()]].concat()), None);
            cells[random.gen_range(0..width + 2)] = "\"1\"".into();
            assert_eq!(found(&cells), None);
        }
    }
}
