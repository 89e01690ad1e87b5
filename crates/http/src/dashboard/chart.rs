//! Stacked columns, as SVG. Every length is a percentage, so a chart fills any box and stays sharp.

use askama::Template;
use askama::filters::HtmlSafe;

use super::figures::percent;

/// A short series leaves room to grow into, rather than have columns as wide as the chart.
const FEWEST_PLACES: usize = 7;
/// The share of its place that a column fills.
const FILL: f64 = 0.7;

pub(super) struct Column {
    pub label: String,
    /// From the bottom up.
    pub slices: Vec<Slice>,
}

pub(super) struct Slice {
    pub tone: &'static str,
    pub amount: u64,
    pub note: String,
}

#[derive(Template)]
#[template(path = "parts/chart.html")]
pub(super) struct Chart {
    title: &'static str,
    /// From the top down.
    scale: [String; 3],
    /// The labels of the first, the middle and the last column, each with its place and its anchor.
    marks: Vec<(String, f64, &'static str)>,
    rectangles: Vec<Rectangle>,
}

impl HtmlSafe for Chart {}

struct Rectangle {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
    tone: &'static str,
    tip: String,
}

impl Chart {
    pub fn new(title: &'static str, columns: Vec<Column>, show: fn(u64) -> String) -> Self {
        let height =
            |column: &Column| column.slices.iter().fold(0, |sum, slice| slice.amount.saturating_add(sum));
        let top = round_up(columns.iter().map(height).max().unwrap_or(0));
        let places = columns.len().max(FEWEST_PLACES) as f64;
        let (last, gap) = (columns.len().saturating_sub(1), (1.0 - FILL) / 2.0);
        // Labels that are closer than half the chart's width could overlap on a phone.
        let marks = [
            (0, gap, "start", true),
            (last / 2, 0.5, "middle", last + 1 >= FEWEST_PLACES),
            (last, 1.0 - gap, "end", last >= 3),
        ];
        let mark = |(place, within, anchor, has_room): (usize, f64, _, bool)| {
            Some((
                columns.get(place).filter(|_| has_room)?.label.clone(),
                percent(place as f64 + within, places),
                anchor,
            ))
        };
        let marks = marks.into_iter().filter_map(mark).collect();
        let mut rectangles = Vec::new();
        for (place, Column { label, slices }) in columns.into_iter().enumerate() {
            let (x, width) = (percent(place as f64 + gap, places), percent(FILL, places));
            let mut headroom = top as f64;
            for Slice { tone, amount, note } in slices {
                headroom -= amount as f64;
                let (y, height) = (percent(headroom, top as f64), percent(amount as f64, top as f64));
                rectangles.push(Rectangle { x, y, width, height, tone, tip: format!("{label}: {note}") });
            }
        }
        Self { title, scale: [top, top / 2, 0].map(show), marks, rectangles }
    }
}

/// Rounds up to the next number that, like its half, reads well on an axis.
fn round_up(amount: u64) -> u64 {
    let magnitude = 10_u64.pow(amount.max(10).ilog10() - 1);
    let steps = [12, 16, 20, 30, 40, 60, 80, 100].into_iter().map(|step| magnitude.saturating_mul(step));
    steps.filter(|top| *top >= amount).min().unwrap_or(amount)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_stack_up_to_a_round_number() {
        let slices = [100, 200, 50].map(|amount| Slice { tone: "", amount, note: String::new() }).into();
        let chart =
            Chart::new("", vec![Column { label: String::new(), slices }], |amount| amount.to_string());
        assert_eq!(chart.scale, ["400", "200", "0"]);
        let extents: Vec<_> = chart.rectangles.iter().map(|it| (it.y, it.height)).collect();
        assert_eq!(extents, [(75.0, 25.0), (25.0, 50.0), (12.5, 12.5)]);
        assert_eq!([0, 1_150, u64::MAX].map(round_up), [12, 1_200, u64::MAX]);
    }
}
