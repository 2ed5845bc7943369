//! Tables with a row on each line: CSV as spreadsheets save it, or numbers as people type them.

use super::sequence::{Gap, Node, Piece, closing_quote, is_separator};
use super::{Origin, Reading};
use crate::base::diagnostic::{Outcome, internal, plural};
use crate::ir::Type;
use crate::value::Value;
use csv::StringRecord;

/// Rows that are looked at to tell the delimiter.
const SAMPLE_ROWS: usize = 50;

/// Where the cells of a CSV file are.
struct Sheet<'t> {
    text: &'t str,
    /// Lines before `text`.
    skipped: usize,
    delimiter: u8,
}

impl Reading<'_> {
    pub(super) fn table(self, ty: &Type, row: &Type, text: &str) -> Outcome<Value> {
        let mut rows = Rows { reading: self, ty: row, values: Vec::new(), width: None };
        if self.origin == Origin::File
            && let Some(sheet) = Sheet::of(text, row)
            && let Some(columns) = self.columns(&sheet, row)?
        {
            rows.add_sheet(&sheet, columns)?;
        } else {
            rows.add_typed(text)?;
        }
        self.collection(ty, rows.values)
    }

    fn cell_types(self, row: &Type) -> Vec<Type> {
        match row {
            Type::List(cell) | Type::Set(cell) => vec![self.program.resolve(cell).clone()],
            Type::Tuple(cells) => cells.iter().map(|cell| self.program.resolve(cell).clone()).collect(),
            _ => Vec::new(),
        }
    }

    /// The columns that hold anything, or `None` if the text is not CSV after all: if it has cells
    /// with parts, numbers with other separators between them, or quotes that CSV doesn't know.
    fn columns(self, sheet: &Sheet, row: &Type) -> Outcome<Option<std::ops::Range<usize>>> {
        let cells = self.cell_types(row);
        if cells.iter().any(|cell| matches!(cell, Type::List(_) | Type::Set(_) | Type::Map(..) | Type::Tuple(_))) {
            return Ok(None);
        }
        let has_text = cells.contains(&Type::Str);
        let is_foreign = |field: &str| {
            let is_compound = !has_text && field.trim().contains(|c| is_separator(c) || "[](){}".contains(c));
            is_compound || is_quoted_by_hand(field)
        };
        let mut first = usize::MAX;
        let mut end = 0;
        let mut quotes = 0;
        for record in sheet.records() {
            let record = record?;
            self.watch.check()?;
            if record.iter().any(is_foreign) {
                return Ok(None);
            }
            quotes += record.as_slice().matches('"').count();
            for (place, _) in record.iter().enumerate().filter(|(_, field)| !field.trim().is_empty()) {
                first = first.min(place);
                end = end.max(place + 1);
            }
        }
        let has_open_quote = quotes == 0 && sheet.text.matches('"').count() % 2 == 1;
        Ok((!has_open_quote).then_some(first..end))
    }
}

/// In quotes of another kind, or in quotes that come after a space.
fn is_quoted_by_hand(field: &str) -> bool {
    let mut characters = field.trim().chars();
    match (characters.next(), characters.next_back()) {
        (Some('"'), _) => field.starts_with(char::is_whitespace),
        (Some(first), Some(last)) => closing_quote(first) == Some(last),
        _ => false,
    }
}

impl<'t> Sheet<'t> {
    /// Takes the delimiter that a spreadsheet names on the first line, or else the first that gives
    /// rows of one length, or else the first that there is.
    fn of(text: &'t str, row: &Type) -> Option<Sheet<'t>> {
        if let Some((first, rest)) = text.split_once('\n')
            && let Some(&[delimiter]) = first.strip_prefix("sep=").map(str::as_bytes)
        {
            return Some(Sheet { text: rest, skipped: 1, delimiter });
        }
        let sheets = || b"\t;,".iter().map(|&delimiter| Sheet { text, skipped: 0, delimiter });
        let fits = |sheet: &Sheet| match (row, &sheet.filled_cells()[..]) {
            (Type::Tuple(cells), counts) => counts.contains(&cells.len()) && cells.len() > 1,
            (_, counts) => counts.iter().any(|&count| count > 1),
        };
        let is_even = |sheet: &Sheet| sheet.filled_cells().windows(2).all(|pair| pair[0] == pair[1]);
        sheets().find(|sheet| fits(sheet) && is_even(sheet)).or_else(|| sheets().find(fits))
    }

    /// The rows that are not blank.
    fn records(&self) -> impl Iterator<Item = Outcome<StringRecord>> {
        let reader = csv::ReaderBuilder::new()
            .delimiter(self.delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(self.text.as_bytes());
        reader
            .into_records()
            .map(|record| record.map_err(|error| internal(&format!("text could not be read as CSV: {error}"))))
            .filter(|record| !record.as_ref().is_ok_and(|record| record.as_slice().trim().is_empty()))
    }

    fn filled_cells(&self) -> Vec<usize> {
        let filled = |record: StringRecord| record.iter().filter(|field| !field.trim().is_empty()).count();
        self.records().take(SAMPLE_ROWS).flatten().map(filled).collect()
    }

    /// The text from a record's start on, and its line.
    fn place_of(&self, record: &StringRecord) -> Outcome<(&'t str, usize)> {
        let position = record.position().ok_or_else(|| internal("a row of CSV has no position"))?;
        let from_position = &self.text[position.byte() as usize..];
        let from_record = from_position.trim_start_matches('\n');
        Ok((from_record, self.skipped + position.line() as usize + from_position.len() - from_record.len()))
    }
}

/// The rows read so far.
struct Rows<'a> {
    reading: Reading<'a>,
    ty: &'a Type,
    values: Vec<Value>,
    width: Option<usize>,
}

impl Rows<'_> {
    fn add_sheet(&mut self, sheet: &Sheet, columns: std::ops::Range<usize>) -> Outcome<()> {
        let types = self.reading.cell_types(self.ty);
        for record in sheet.records() {
            let record = record?;
            let (written, line) = sheet.place_of(&record)?;
            // A record is longest with each cell in quotes, and each character a doubled quote.
            let written = &written[..written.floor_char_boundary(2 * record.as_slice().len() + 3 * record.len())];
            let width = if let Type::Tuple(cells) = self.ty { columns.len().max(cells.len()) } else { columns.len() };
            let mut cells = Vec::new();
            for (place, field) in record.iter().skip(columns.start).take(width).enumerate() {
                let is_text = types.get(place).or(types.last()) == Some(&Type::Str);
                let keeps_blanks = is_text
                    && field != field.trim()
                    && written.contains(&format!("\"{}\"", field.replace('"', "\"\"")));
                let text = if keeps_blanks { field } else { field.trim() };
                if text.is_empty() && matches!(self.ty, Type::Set(_)) {
                    continue;
                }
                if text.is_empty() && !is_text {
                    let message = format!("an item is missing, as cell {} is empty", columns.start + place + 1);
                    return Err(self.reading.error(line, message).help("fill it in, with 0 if that is meant"));
                }
                cells.push(Node { line, piece: Piece::Word { text, before: Gap::None } });
            }
            self.add(line, cells)?;
        }
        Ok(())
    }

    /// A row for each line, or on one line for each stretch between semicolons.
    fn add_typed(&mut self, text: &str) -> Outcome<()> {
        let reading = self.reading;
        let is_one_line = !text.trim().contains('\n');
        let mut indent = None;
        for (place, row) in text.split(if is_one_line { ';' } else { '\n' }).enumerate() {
            let line = if is_one_line { 1 } else { place + 1 };
            if (place == 0 && row.starts_with("sep=")) || row.chars().all(is_separator) {
                continue;
            }
            let tabs = row.len() - row.trim_start_matches('\t').len();
            if row.trim().contains("\t\t") || (row.trim().contains('\t') && *indent.get_or_insert(tabs) != tabs) {
                return Err(reading.error(line, "an item is missing, as a cell between tabs is empty"));
            }
            let cells = reading.items(row, line)?;
            reading.refuse_ambiguity(&cells, &Type::Int)?;
            self.add(line, cells)?;
        }
        Ok(())
    }

    /// Whether the cells where numbers belong have words, and none of them starts as a number does.
    fn has_headings(&self, cells: &[Node]) -> bool {
        let types = self.reading.cell_types(self.ty);
        let is_for_number = |place: usize| types.get(place).or(types.last()).is_some_and(Type::is_number);
        let words = || cells.iter().enumerate().filter(|&(place, _)| is_for_number(place)).map(|(_, cell)| cell.word());
        let is_heading = |word: &str| word.starts_with(char::is_alphabetic);
        // A matrix may have a word in its corner, and numbers over its columns.
        let has_corner = types.len() == 1 && words().next().is_some_and(is_heading);
        has_corner
            || words().any(is_heading) && !words().any(|word| word.starts_with(|first: char| first.is_ascii_digit()))
    }

    /// Lists without brackets are taken for a matrix, where a short row is most likely a mistake.
    fn add(&mut self, line: usize, cells: Vec<Node>) -> Outcome<()> {
        let reading = self.reading;
        let width = *self.width.get_or_insert(cells.len());
        if matches!(self.ty, Type::List(_)) && cells.len() != width {
            let message =
                format!("the rows are ragged: this one has {}, but the first has {width}", plural(cells.len(), "item"));
            return Err(reading
                .error(line, message)
                .help("if that is meant, put the rows in brackets: `[[1, 2], [3]]`"));
        }
        let may_be_header = self.values.is_empty() && self.has_headings(&cells);
        let value = reading.value(self.ty, &Node { line, piece: Piece::Group(cells) }).map_err(|error| {
            if !may_be_header || reading.watch.stopped() {
                return error;
            }
            let header = reading.error(line, "this looks like a header row").note(error.message);
            header.help("remove it, and any column of labels, to leave only the values")
        })?;
        self.values.push(value);
        Ok(())
    }
}
