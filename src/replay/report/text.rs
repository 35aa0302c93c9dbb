//! The report for a terminal.

use super::notes::notes;
use super::tables::{Column, Table, headlines, period, tables};
use crate::replay::Summary;

const WIDTH: usize = 100;

pub fn text(summary: &Summary, most_crawlers: usize) -> String {
    let mut lines = vec![period(summary), String::new()];
    lines.extend(headlines(summary).iter().map(|it| format!("  {:21}{:>5} {}", it.label, it.figure, it.detail)));
    for table in tables(summary, most_crawlers) {
        lines.extend([String::new(), table.title.clone()]);
        lines.extend(rows(&table));
    }
    let notes = notes(summary);
    if !notes.is_empty() {
        lines.extend([String::new(), "Notes".into()]);
        lines.extend(notes.iter().map(|note| bullet(note)));
    }
    lines.join("\n") + "\n"
}

fn rows(table: &Table) -> Vec<String> {
    let mut rows = vec![String::new(); table.rows() + 1];
    for Column { heading, is_figure, cells } in &table.columns {
        let heading = heading.to_uppercase();
        let cells = || [&heading].into_iter().chain(cells);
        let width = cells().map(|cell| cell.chars().count()).max().unwrap_or_default();
        for (row, cell) in rows.iter_mut().zip(cells()) {
            *row += &if *is_figure { format!("  {cell:>width$}") } else { format!("  {cell:width$}") };
        }
    }
    rows.iter().map(|row| row.trim_end().into()).collect()
}

fn bullet(note: &str) -> String {
    let (mut text, mut column) = (String::from("  -"), 3);
    for word in note.split(' ') {
        if column + word.len() >= WIDTH {
            text += "\n   ";
            column = 3;
        }
        text.extend([" ", word]);
        column += 1 + word.len();
    }
    text
}
