//! The cells of an Excel workbook. Each row is a line that has its number, and then its cells after tabs.
//!
//! Cells are read one by one, because a whole sheet with a value in its far corner would not fit in memory.

use std::io::{Cursor, Write};

use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use crate::error::DocumentError;

const SECONDS_IN_A_DAY: f64 = 86_400.0;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub fn write_text(content: &[u8], out: &mut impl Write) -> Result<(), DocumentError> {
    let mut workbook = Xlsx::new(Cursor::new(content)).map_err(DocumentError::damaged)?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    for (number, sheet) in (1..).zip(&sheets) {
        let remark = if sheet.visible == SheetVisible::Visible { "" } else { ", hidden" };
        write!(out, "[sheet {number} of {}{remark}: {}]", sheets.len(), sheet.name)?;
        write_rows(&mut workbook, &sheet.name, out)?;
        writeln!(out)?;
    }
    Ok(())
}

fn write_rows(workbook: &mut Workbook<'_>, sheet: &str, out: &mut impl Write) -> Result<(), DocumentError> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(DocumentError::damaged)?;
    let (mut current_row, mut tabs) = (None, 0);
    while let Some(cell) = cells.next_cell_with_formula().map_err(DocumentError::damaged)? {
        let (row, column) = (u64::from(cell.pos.0) + 1, u64::from(cell.pos.1) + 1);
        let text = match (Data::from(cell.value), cell.formula) {
            // A workbook that a script wrote has formulas that nothing has calculated yet.
            (Data::Empty, Some(formula)) => format!("={formula}"),
            (Data::DateTime(time), _) => show_time(time),
            (value, _) => value.to_string(),
        };
        if text.is_empty() {
            continue;
        }
        if current_row.replace(row) != Some(row) {
            write!(out, "\n{row}")?;
            tabs = 0;
        }
        let column = column.max(tabs + 1);
        (tabs..column).try_for_each(|_| out.write_all(b"\t"))?;
        tabs = column;
        out.write_all(text.replace(['\t', '\r', '\n'], " ").as_bytes())?;
    }
    Ok(())
}

/// Writes a date, a time of day, both, or a length of time. Excel stores each as a number of days.
fn show_time(time: ExcelDateTime) -> String {
    let days = time.as_f64();
    if time.is_duration() || days < 1.0 {
        let (sign, seconds) =
            (if days < 0.0 { "-" } else { "" }, (days.abs() * SECONDS_IN_A_DAY).round() as u64);
        return format!("{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}
