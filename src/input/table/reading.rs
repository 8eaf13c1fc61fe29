//! One reading of a file: sniffed once, surveyed, and then parsed on all threads.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::{
    blocks::{Block, Blocks, expect_text},
    decode::Decoder,
    layout::Layout,
    messages,
    parse::parse,
    rows::Rows,
};
use crate::{
    error::Result,
    input::{
        batch::Chunk,
        bytes::Bytes,
        columns::{bind::expect_columns, binding::Binding, faults::Faults, survey::Survey},
        log::Log,
        options::{Delimiter, Quotes},
        schema::{Known, MOST_COLUMNS},
        source::Request,
    },
};

/// The bytes of one block, and the most blocks in memory at once, whatever the number of threads.
/// Each block of messages costs a merge of vocabularies, so they are longer.
const TABLE_BLOCKS: (usize, usize) = (1 << 19, 8);
const TEXT_BLOCKS: (usize, usize) = (1 << 22, 2);
/// An absent key takes no room in a block, but a cell in its batch.
const MOST_BLOCK_CELLS: usize = 1 << 24;

pub struct Reading<'s> {
    request: Request<'s>,
    /// Whether a writer waits for the answer to each row.
    is_live: bool,
    pub layout: Layout,
    blocks: Blocks<'s>,
    pub survey: Survey,
    /// Blocks that were cut but not handed out, and what the first of them were parsed to.
    pub queue: VecDeque<Block>,
    parsed: VecDeque<Result<Chunk, Faults>>,
}

impl<'s> Reading<'s> {
    /// Finds the table, and surveys its first block.
    pub fn start(
        bytes: &'s mut Bytes,
        is_live: bool,
        request: Request<'s>,
        log: &mut Log,
    ) -> Result<Self> {
        let Request { options, purpose } = request;
        let decoder = Decoder::new(bytes, options.encoding.as_deref(), is_live, log)?;
        let mut blocks = Blocks::new(decoder, purpose.reads_labels());
        let of_text = purpose
            .known()
            .filter(|known| known.schema.only_text().is_some() && !purpose.reads_labels());
        let sample = match is_live {
            true => blocks.first_lines(options.skip_lines.unwrap_or(0), of_text.is_some(), log)?,
            false => blocks.sample(log)?,
        };
        let mut layout = match of_text {
            Some(known) => messages::sniff(sample, options, known, log)?,
            None => Layout::sniff(sample, options, purpose.known(), log)?,
        };
        expect_columns(layout.width, log)?;
        let size = (sample.len() - layout.body_start).max(1);
        blocks.take(layout.body_start);
        // In a live stream, an open quote is a slip unless some text may go on, and its writer is waiting.
        let has_no_text = |Known { schema, .. }| {
            schema.texts().is_empty()
                && options.ids.is_empty()
                && layout.width <= schema.sources().count() + 1
        };
        if is_live && purpose.known().is_some_and(has_no_text) {
            layout.dialect.quotes.get_or_insert(Quotes::Line);
        }
        let mut survey = match layout.json {
            Some(_) => Survey::of_objects(request),
            None => Survey::new(layout.header.clone(), layout.width, request),
        };
        survey.has_semicolons = layout.dialect.delimiter == Delimiter::Byte(b';');
        let (queue, parsed) = Default::default();
        let mut reading = Self { request, is_live, layout, blocks, survey, queue, parsed };
        // The header of a live stream is answered before its first row is waited for.
        if !is_live || !reading.blocks.pending.is_empty() {
            reading.read_block(size, true, log)?;
        }
        Ok(reading)
    }

    /// Queues the next block, and says whether there was one.
    fn read_block(&mut self, size: usize, surveys: bool, log: &mut Log) -> Result<bool> {
        let block = match self.is_live {
            true => self.blocks.next_row(&self.layout, log)?,
            false => self.blocks.next(size, &self.layout, log)?,
        };
        let Some(block) = block else { return Ok(false) };
        if surveys {
            // A live stream goes on after a bad row, which the parser names.
            let surveyed = add_to_survey(&mut self.survey, &block, &self.layout, log);
            surveyed.or_else(|error| if self.is_live { Ok(()) } else { Err(error) })?;
        }
        self.queue.push_back(block);
        Ok(true)
    }

    pub fn survey_the_rest(mut self, log: &mut Log) -> Result<Survey> {
        while self.read_block(TABLE_BLOCKS.0, true, log)? {
            self.queue.clear();
        }
        Ok(Survey { is_whole: true, ..self.survey })
    }

    fn parse_ahead(&mut self, binding: &mut Binding, log: &mut Log) -> Result<()> {
        let (size, most) =
            if binding.schema.texts().is_empty() { TABLE_BLOCKS } else { TEXT_BLOCKS };
        let most = if self.is_live { 1 } else { most };
        while self.queue.len() < most && self.read_block(size, self.is_live, log)? {}
        if self.is_live {
            binding.settle(&self.survey, self.request.options);
        }
        let quotes = self.request.options.quotes;
        let parse = |block| parse(block, &self.layout, binding, self.is_live, quotes);
        self.parsed = match self.queue.len() {
            0 | 1 => self.queue.iter().map(parse).collect(),
            _ => self.queue.par_iter().map(parse).collect(),
        };
        Ok(())
    }

    pub fn next(&mut self, binding: &mut Binding, log: &mut Log) -> Result<Option<Chunk>> {
        let Request { options, purpose } = self.request;
        let mut faults = Faults::default();
        loop {
            if self.parsed.is_empty() {
                self.parse_ahead(binding, log)?;
            }
            let Some((block, parsed)) = self.queue.pop_front().zip(self.parsed.pop_front()) else {
                break;
            };
            expect_text(&block.text, block.line, log)?;
            let found = match parsed {
                Ok(chunk) if faults.is_empty() => return Ok(Some(chunk)),
                Ok(_) => continue,
                Err(found) => found,
            };
            // A trained model's file is read once, so its formats follow its rows as they come.
            if purpose.known().is_some() && !self.is_live {
                add_to_survey(&mut self.survey, &block, &self.layout, log)?;
                if binding.settle(&self.survey, options) {
                    self.queue.push_front(block);
                    self.parsed.clear();
                    continue;
                }
            }
            faults.join(found);
            // Otherwise the rest is read too, to name all columns that need settling.
            if binding.is_provisional || !purpose.reads_labels() {
                break;
            }
        }
        if faults.is_empty() { Ok(None) } else { Err(faults.error(&binding.names, log)) }
    }
}

/// Fails at a row that cannot be split.
fn add_to_survey(survey: &mut Survey, block: &Block, layout: &Layout, log: &Log) -> Result<()> {
    let (mut rows, earlier) = (Rows::new(&block.text, block.line, layout), survey.rows);
    while !rows.text.is_empty() && survey.columns.len() <= MOST_COLUMNS {
        if layout.json.is_some()
            && (survey.rows - earlier) * survey.columns.len() > MOST_BLOCK_CELLS
        {
            let keys = survey.columns.len();
            let cause = format!(
                "the objects have {keys} different keys and each only a few, which makes too many empty cells"
            );
            return Err(log.error(Some(rows.line), None, cause));
        }
        rows.advance(true).map_err(|no_row| log.error(Some(rows.line), None, no_row.cause))?;
        match &rows.object {
            Some(entries) => survey.add_object(entries),
            None if rows.is_blank() || rows.is_header() => {}
            None => survey.add_row(&rows.cells),
        }
    }
    survey.is_whole = block.is_last;
    Ok(())
}
