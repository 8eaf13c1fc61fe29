//! The short cut for a row of nothing but plain numbers and a label, which parses as it splits.

/// What a column of the file is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Skip,
    Label,
    /// The feature of this index.
    Number(u32),
}

/// Writes the row at the start of `text` to `values`, and gives its label and its length. `None`
/// leaves the row to the general parser: it has quotes, padding, gaps or anything else.
#[inline]
pub fn read<'t>(
    text: &'t str,
    delimiter: u8,
    uses: &[Use],
    values: &mut [f64],
) -> Option<(&'t str, usize)> {
    let (bytes, mut at, mut label) = (text.as_bytes(), 0, "");
    for (column, &used) in uses.iter().enumerate() {
        let end = if column + 1 == uses.len() { b'\n' } else { delimiter };
        let rest = bytes.get(at..)?;
        let length = match (used, rest) {
            (Use::Number(feature), &[digit @ b'0'..=b'9', next, ..]) if next == end => {
                values[feature as usize] = f64::from(digit - b'0');
                1
            }
            // A zero in front may mark a code.
            (Use::Number(_), [b'0', b'0'..=b'9', ..]) => return None,
            (Use::Number(feature), _) => {
                let (value, length) = fast_float2::parse_partial(rest)
                    .ok()
                    .filter(|(value, _): &(f64, _)| value.is_finite())?;
                values[feature as usize] = value;
                length
            }
            _ => {
                rest.iter().position(|&byte| byte == delimiter || byte == b'\n' || byte == b'"')?
            }
        };
        if rest.get(length) != Some(&end) {
            return None;
        }
        if used == Use::Label {
            label = &text[at..at + length];
        }
        at += length + 1;
    }
    Some((label, at))
}
