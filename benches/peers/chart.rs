//! A bar chart in SVG, on a background of its own so that it reads in light and dark.

use crate::contender::Contender;

const WIDTH: usize = 720;
const MARGIN: usize = 24;
const BARS_START: usize = 160;
const LONGEST_BAR: f64 = 480.0;
const LINE: usize = 17;
const COLOURS: [&str; 3] = ["#1a7f64", "#8c959f", "#d4a72c"];

pub struct Panel {
    pub title: &'static str,
    pub unit: &'static str,
    pub groups: Vec<Group>,
}

pub struct Group {
    pub label: &'static str,
    /// In the order of [`Contender::ALL`].
    pub values: [f64; 3],
}

pub fn svg(panels: &[Panel]) -> String {
    let (mut shapes, mut y) = (Vec::new(), MARGIN);
    for (index, (contender, colour)) in Contender::ALL.into_iter().zip(COLOURS).enumerate() {
        shapes.push(labelled_bar(BARS_START + 120 * index, y, 14, colour, contender.name()));
    }
    for Panel { title, unit, groups } in panels {
        y += 3 * LINE;
        shapes.push(format!(r#"<text x="{MARGIN}" y="{y}" font-size="15" font-weight="600">{title}</text>"#));
        let largest = groups.iter().flat_map(|group| group.values).fold(f64::EPSILON, f64::max);
        for Group { label, values } in groups {
            y += 12;
            shapes.push(format!(r#"<text x="{MARGIN}" y="{}">{label}</text>"#, y + LINE + 12));
            for (value, colour) in values.iter().zip(COLOURS) {
                let length = (LONGEST_BAR * value / largest) as usize;
                shapes.push(labelled_bar(BARS_START, y, length, colour, &format!("{value:.1}{unit}")));
                y += LINE;
            }
        }
    }
    let (height, shapes) = (y + MARGIN, shapes.join("\n"));
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">
<title>crawlgate beside nginx and HAProxy</title>
<rect width="100%" height="100%" rx="8" fill="#fff"/>
{shapes}
</svg>
"##
    )
}

fn labelled_bar(x: usize, y: usize, length: usize, colour: &str, label: &str) -> String {
    let text = format!(r#"<text x="{}" y="{}">{label}</text>"#, x + length + 6, y + 12);
    format!(r#"<rect x="{x}" y="{y}" width="{length}" height="14" rx="2" fill="{colour}"/>{text}"#)
}
