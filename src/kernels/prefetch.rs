//! Asking for memory before it is needed.

/// Bytes in a cache line.
pub const LINE: usize = 64;
/// How far ahead of a pass over memory to ask, in bytes.
pub const DISTANCE: usize = 2048;
/// The most lines that can be asked for at once without a stall.
pub const SHORT_ROW: usize = 16;

/// Hints that the line at `address` will be read soon. Any address will do: a hint cannot fault.
#[inline(always)]
pub fn line<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    {
        fearless_simd::kernel!(
            #[inline(always)]
            fn hint(_sse2: Sse2, address: *const i8) {
                std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
            }
        );
        if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
            hint(sse2, address.cast());
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Hints at every line of one item.
#[inline(always)]
pub fn item<T>(address: *const T) {
    for offset in (0..size_of::<T>()).step_by(LINE) {
        line(address.wrapping_byte_add(offset));
    }
}

/// Hints at as many bytes as `values` has, `distance` bytes further on.
#[inline(always)]
pub fn ahead<T>(values: &[T], distance: usize) {
    for offset in (0..size_of_val(values)).step_by(LINE) {
        line(values.as_ptr().wrapping_byte_add(distance + offset));
    }
}

/// Visits a row that has been read before, piece by piece, each with its start. Memory would be idle
/// meanwhile, so a long row fetches the one after it.
#[inline(always)]
pub fn in_pieces(row: &[f64], mut visit: impl FnMut(usize, &[f64])) {
    const PIECE: usize = 64;
    if size_of_val(row) <= SHORT_ROW * LINE {
        return visit(0, row);
    }
    let (pieces, rest) = row.as_chunks::<PIECE>();
    for (index, piece) in pieces.iter().enumerate() {
        ahead(piece, size_of_val(row));
        visit(index * PIECE, piece);
    }
    visit(pieces.len() * PIECE, rest);
}

/// An address from which to hint at one line after another. 0 is none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stream(pub usize);

impl Stream {
    /// Spreads what is left to fetch of `values` over a pass through all of them, so that memory
    /// stays busy while the pass is in the part that has arrived. Also gives the stream after them.
    pub fn spread_over<T>(self, values: &[T]) -> (Pace, Self) {
        let start = values.as_ptr().addr().wrapping_add(DISTANCE);
        let bytes = size_of_val(values);
        let fetched =
            Some(self.0.wrapping_sub(start)).filter(|&fetched| fetched <= bytes).unwrap_or(0);
        let step = (bytes - fetched).div_ceil((bytes / LINE).max(1));
        (Pace { next: start.wrapping_add(fetched), step }, Self(start.wrapping_add(bytes)))
    }

    /// Spreads `lines` over some steps of work on `items`. Without any, it hints at `items`, which
    /// is cheaper than a branch or a null address.
    pub fn paced<T>(self, lines: usize, items: &[T], steps: usize) -> Pace {
        let next = if lines == 0 { items.as_ptr().addr() } else { self.0 };
        Pace { next, step: lines * LINE / steps.max(1) }
    }

    /// Hints at a short row at once. A long one would stall; it is left to the processor.
    #[inline(always)]
    pub fn advance_row(&mut self, lines: usize) {
        self.advance(if lines <= SHORT_ROW { lines } else { 0 });
    }

    /// The addresses of the next lines, for the caller to hint at.
    #[inline(always)]
    pub fn take(&mut self, lines: usize) -> std::ops::Range<usize> {
        let start = self.0;
        self.0 += lines * LINE;
        start..self.0
    }

    #[inline(always)]
    pub fn advance(&mut self, lines: usize) {
        if self.0 != 0 {
            for _ in 0..lines {
                line(std::ptr::without_provenance::<u8>(self.0));
                self.0 = self.0.wrapping_add(LINE);
            }
        }
    }
}

/// Hints that are `step` bytes apart, one for each line that a pass reads.
#[derive(Clone, Copy)]
pub struct Pace {
    next: usize,
    step: usize,
}

impl Pace {
    /// One hint for several steps.
    #[inline(always)]
    pub fn advance_by(&mut self, steps: usize) {
        line(std::ptr::without_provenance::<u8>(self.next));
        self.next = self.next.wrapping_add(steps * self.step);
    }

    #[inline(always)]
    pub fn advance(&mut self, lines: usize) {
        for _ in 0..lines {
            line(std::ptr::without_provenance::<u8>(self.next));
            self.next = self.next.wrapping_add(self.step);
        }
    }
}
