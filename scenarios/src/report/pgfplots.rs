//! A figure as pgfplots code. It takes the document's font and the width of its column, and its numbers
//! stay numbers that an author can restyle.

use super::axis::Axis;
use super::chart::{Chart, Kind, Mark, Panel, Series};
use super::drawing::{Colour, Drawing, Typeface};
use super::figure::Figure;
use super::style::{Hatch, Marker, Style};
use super::{paper, plot};
use crate::output::format::number;
use crate::output::latex::escape;
use crate::results::request::{Font, Print};

pub(super) const PREAMBLE: &str =
    r"\usepackage{pgfplots}\pgfplotsset{compat=1.16}\usetikzlibrary{patterns}";
const FONT: &str = r"font=\fontsize{8}{10}\selectfont";

/// A whole `figure` environment. `name` is for its label.
pub(crate) fn figure(figure: &Figure, print: Print, name: Option<&str>) -> String {
    let chart = Chart::of(figure);
    // The document's font is not known here. Text is measured in the widest that is common.
    let ruler =
        Drawing::new(print.width(), Typeface::of(Font::ComputerModern), plot::PRINT_FONT_SIZE);
    let columns = plot::columns(&chart, ruler.width, ruler.font_size);
    let sheet = Sheet { chart: &chart, width: ruler.width / columns as f64, ruler, columns };
    let rows = chart.panels.chunks(columns).map(|panels| {
        Vec::from_iter(panels.iter().map(|panel| sheet.panel(panel))).join("\\hfill\n") + "\\par\n"
    });
    let body = sheet.legend() + &String::from_iter(rows);
    format!("% The preamble needs {PREAMBLE}\n{}", paper::float(figure, print, name, &body))
}

fn colour(Colour(colour): Colour) -> String {
    let [_, red, green, blue] = colour.to_be_bytes();
    format!("{{rgb,255:red,{red};green,{green};blue,{blue}}}")
}

fn marker(style: Style) -> String {
    let shape = match style.marker() {
        Marker::Circle => "*",
        Marker::Square => "square*",
        Marker::Triangle => "triangle*",
        Marker::Diamond => "diamond*",
        Marker::Pentagon => "pentagon*",
    };
    let (fill, size) = if style.is_hollow { (Colour::WHITE, 2.3) } else { (style.colour(), 1.7) };
    let (own, fill) = (colour(style.colour()), colour(fill));
    format!("color={own}, mark={shape}, mark size={size}pt, mark options={{solid, fill={fill}}}")
}

fn line(style: Style) -> String {
    let width = if style.is_hollow { 0.6 } else { 0.9 };
    let dashes = style
        .dash()
        .chunks(2)
        .map(|own| format!("on {:.1}pt off {:.1}pt ", own[0] * width, own[1] * width));
    format!("{}, line width={width}pt, dash pattern={}", marker(style), String::from_iter(dashes))
}

fn bar(style: Style) -> String {
    let pattern = style.hatch().map(|hatch| match hatch {
        Hatch::Rising => ", postaction={pattern=north east lines}",
        Hatch::Falling => ", postaction={pattern=north west lines}",
        Hatch::Upright => ", postaction={pattern=vertical lines}",
    });
    format!("draw=black, fill={}{}", colour(style.fill()), pattern.unwrap_or_default())
}

fn braced(texts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(texts.into_iter().map(|text| format!("{{{text}}}"))).join(", ")
}

/// The options of the axis called `name`, which is `x` or `y`.
fn axis(name: &str, axis: &Axis, ticks: &[&(f64, String)]) -> String {
    let ([low, high], mode) =
        (axis.ends.map(number), if axis.logarithmic { "log" } else { "normal" });
    let places = Vec::from_iter(ticks.iter().map(|tick| number(tick.0))).join(", ");
    let labels = braced(ticks.iter().map(|tick| escape(&tick.1)));
    format!(
        "  {name}mode={mode}, {name}min={low}, {name}max={high},\n  {name}tick={{{places}}}, {name}ticklabels={{{labels}}},\n"
    )
}

struct Sheet<'a> {
    chart: &'a Chart,
    /// It measures text, and nothing is drawn on it.
    ruler: Drawing,
    columns: usize,
    /// That which a panel is expected to have.
    width: f64,
}

impl Sheet<'_> {
    fn wrapped(&self, text: &str, width: f64) -> String {
        Vec::from_iter(self.ruler.wrap(text, width).iter().map(|line| escape(line))).join(r"\\")
    }

    /// A centred paragraph, so that TeX breaks it to fit the column.
    fn legend(&self) -> String {
        let entry = |(label, style): &(String, Style)| {
            let sample = match self.chart.kind {
                Kind::Lines => format!(
                    r"\draw[{}] plot[mark indices={{2}}] coordinates {{(0,0) (0.3,0) (0.6,0)}};",
                    line(*style)
                ),
                Kind::Dots => format!(r"\draw[{}] plot coordinates {{(0,0)}};", marker(*style)),
                _ => format!(r"\path[{}] (0,-0.1) rectangle (0.45,0.1);", bar(*style)),
            };
            let is_short = self.ruler.measure(label) < 0.7 * self.ruler.width;
            let label =
                if is_short { format!(r"\mbox{{{}}}", escape(label)) } else { escape(label) };
            format!("\\tikz[baseline=-0.5ex]{{{sample}}}~{label}")
        };
        let entries =
            Vec::from_iter(self.chart.legend.iter().map(entry)).join("\\hspace{1em plus 1em}\n");
        match entries.is_empty() {
            true => entries,
            false => format!("{{\\fontsize{{8}}{{10}}\\selectfont\n{entries}\\par}}\\smallskip\n"),
        }
    }

    fn panel(&self, panel: &Panel) -> String {
        let (options, margins, plots) = match self.chart.kind {
            Kind::Lines => self.lines(panel),
            _ => self.rows(panel),
        };
        let (title, columns) = (self.wrapped(&panel.title, self.width - margins), self.columns);
        let lift = 12 * self.chart.lanes.len();
        format!(
            "\\begin{{tikzpicture}}[{FONT}]\n\\begin{{axis}}[\n  \
             scale only axis, width=\\dimexpr\\linewidth/{columns}-{margins:.0}pt\\relax, clip=false,\n  \
             axis lines*=left, tick align=outside, major tick length=2pt, scaled ticks=false, minor tick style={{draw=none}},\n  \
             label style={{align=center, inner sep=1pt}}, title={{{title}}}, title style={{align=center, yshift={}pt}},\n\
             {options}]\n{plots}\\end{{axis}}\n\\end{{tikzpicture}}%\n",
            lift as f64 - 6.0,
        )
    }

    /// The options of a panel with lines, the width that it needs beside its frame, and its plots.
    fn lines(&self, panel: &Panel) -> (String, f64, String) {
        let (Self { chart, ruler, .. }, em) = (self, self.ruler.font_size);
        let height = plot::frame_height(self.width, em);
        let y_title = panel.values.title(&chart.value_title);
        let title_lines = ruler.wrap(&y_title, height + em).len() as f64;
        let overhang = ruler.widest(chart.x.ticks.last().map(|tick| &tick.1)) / 2.0;
        let y_labels =
            ruler.widest(chart.panels.iter().flat_map(|own| &own.values.ticks).map(|tick| &tick.1));
        let margins = title_lines * ruler.line_height() + y_labels + overhang + 2.4 * em;
        let x_ticks = chart.x.roomy_ticks(self.width - margins, |label| ruler.measure(label) + em);
        let options = format!(
            "  height={height:.0}pt, ymajorgrids, grid style={{black!12}}, unbounded coords=jump,\n  \
             xlabel={{{}}}, ylabel={{{}}},\n{}{}",
            self.wrapped(&chart.x_title, self.width - margins),
            self.wrapped(&y_title, height + em),
            axis("x", &chart.x, &x_ticks),
            axis("y", &panel.values, &panel.values.roomy_ticks(height, |_| 1.3 * em)),
        );
        let series = panel.series.iter().rev().map(|series| line_plot(series, &panel.values));
        (options, margins, self.annotations(panel) + &String::from_iter(series))
    }

    /// Faults, refills, the line of the baseline and break-even points.
    fn annotations(&self, panel: &Panel) -> String {
        let (chart, mut code) = (self.chart, String::new());
        let ([bottom, top], [left, right]) =
            (panel.values.ends.map(number), chart.x.ends.map(number));
        for (lane, level) in chart.lanes.iter().rev().zip(0..) {
            let (ink, lift) =
                (if lane.is_fault { "red!70!black" } else { "black!65" }, 3 + 12 * level);
            for [from, to] in lane.stretches.iter().map(|own| own.map(number)) {
                code += &format!(
                    "\\filldraw[{ink}] ([yshift={lift}pt]axis cs:{from},{top}) rectangle ([yshift={}pt]axis cs:{to},{top});\n",
                    lift + 1
                );
                if lane.is_fault {
                    code += &format!(
                        "\\fill[red!60!black, opacity=0.1] (axis cs:{from},{bottom}) rectangle (axis cs:{to},{top});\n"
                    );
                }
            }
            let start = lane.stretches[0][0];
            let (x, anchor) = match chart.x.fraction(start)
                + self.ruler.measure(&lane.label) / self.width
                < 0.7
            {
                true => (number(start), "south west"),
                false => (right.clone(), "south east"),
            };
            code += &format!(
                "\\node[{ink}, anchor={anchor}, inner sep=0pt] at ([yshift={}pt]axis cs:{x},{top}) {{{}}};\n",
                lift + 2,
                escape(&lane.label)
            );
        }
        if let Some(y) = chart.reference.map(number) {
            code += &format!("\\draw (axis cs:{left},{y}) -- (axis cs:{right},{y});\n");
        }
        let mut crossings = Vec::from_iter(&panel.crossings);
        crossings.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        for ((at, label), level) in crossings.into_iter().zip(0..) {
            let ([x, y], lift) = (at.map(number), 7 + 10 * level);
            let side = if chart.x.fraction(at[0]) < 0.7 { "right" } else { "left" };
            code += &format!(
                "\\draw[densely dotted] (axis cs:{x},{y}) -- ([yshift={lift}pt]axis cs:{x},{bottom}) node[{side}, fill=white, inner sep=1pt] {{{}}};\n",
                escape(label)
            );
        }
        code
    }

    /// The same as [`Self::lines`], for a panel with rows. Its y counts lines of text downwards.
    fn rows(&self, panel: &Panel) -> (String, f64, String) {
        let (Self { chart, ruler, .. }, em) = (self, self.ruler.font_size);
        let name_width = plot::bars::NAME_SHARE * self.width;
        let (mut middles, mut end, mut margins, mut plots) =
            (Vec::new(), 0.0, [0.0, em], String::new());
        for (row, name) in panel.rows.iter().enumerate() {
            let (lines, captions) = (ruler.wrap(name, name_width), panel.captions(chart.kind, row));
            let height = lines.len().max(captions.len()) as f64 + 0.4;
            margins =
                [ruler.widest(&lines).max(margins[0]), ruler.widest(&captions).max(margins[1])];
            middles.push(end + height / 2.0);
            plots += &row_plots(chart.kind, panel, row, end + height / 2.0);
            end += height;
        }
        if let Some(x) = chart.reference.map(number) {
            plots += &format!("\\draw[black!65] (axis cs:{x},0) -- (axis cs:{x},{end});\n");
        }
        let margins = margins[0] + margins[1] + 2.4 * em;
        let ticks =
            panel.values.roomy_ticks(self.width - margins, |label| ruler.measure(label) + em);
        let options = format!(
            "  height={:.0}pt, y dir=reverse, ymin=0, ymax={end}, ytick style={{draw=none}}, yticklabel style={{align=right}},\n  \
             ytick={{{}}}, yticklabels={{{}}},\n  xlabel={{{}}},\n{}",
            end * ruler.line_height(),
            Vec::from_iter(middles.into_iter().map(number)).join(", "),
            braced(panel.rows.iter().map(|name| self.wrapped(name, name_width))),
            self.wrapped(&panel.values.title(&chart.value_title), self.width - margins + 4.0 * em),
            axis("x", &panel.values, &ticks),
        );
        (options, margins, plots)
    }
}

fn line_plot(Series { style, marks }: &Series, values: &Axis) -> String {
    let coordinate = |mark: &Mark| match mark.value {
        Ok([low, median, high]) if low < high && mark.has_marker => {
            let [x, y, up, down] = [mark.at, median, high - median, median - low].map(number);
            format!("  ({x},{y}) += (0,{up}) -= (0,{down})\n")
        }
        Ok([_, median, _]) => format!("  ({},{})\n", number(mark.at), number(median)),
        Err(_) => format!("  ({},nan)\n", number(mark.at)),
    };
    let drawn = marks.iter().filter(|mark| mark.value.is_ok()).zip(1..);
    let marked =
        Vec::from_iter(drawn.filter(|(mark, _)| mark.has_marker).map(|(_, k)| k.to_string()));
    let mut code = String::new();
    if !marked.is_empty() {
        // A gap in the line starts the count of its markers anew.
        let has_gaps = marks.iter().any(|mark| mark.value.is_err());
        let some = if has_gaps {
            String::new()
        } else {
            format!(" mark indices={{{}}},", marked.join(","))
        };
        code += &format!(
            "\\addplot[{},{some} error bars/.cd, y dir=both, y explicit, error bar style={{solid, thin}}] coordinates {{\n{}}};\n",
            line(*style),
            String::from_iter(marks.iter().map(coordinate)),
        );
    }
    for mark in marks.iter().filter(|mark| mark.has_failures) {
        let [x, y] = [mark.at, values.ends[0]].map(number);
        let ink = colour(style.colour());
        code += &format!(
            "\\node[text={ink}, above, inner sep=1pt] at (axis cs:{x},{y}) {{$\\times$}};\n"
        );
    }
    code
}

fn row_plots(kind: Kind, panel: &Panel, row: usize, middle: f64) -> String {
    let caption = |mark: &Mark, y: f64| {
        let x = mark.value.map_or(panel.values.ends[0], |[.., high]| high);
        format!(
            "\\node[right] at (axis cs:{},{}) {{{}}};\n",
            number(x),
            number(y),
            escape(&mark.caption())
        )
    };
    let rectangle = |style: Style, [from, to]: [f64; 2], y: f64| {
        let [from, to, top, bottom] = [from, to, y - 0.42, y + 0.42].map(number);
        format!(
            "\\addplot[{}] coordinates {{({from},{top}) ({to},{top}) ({to},{bottom}) ({from},{bottom})}} --cycle;\n",
            bar(style)
        )
    };
    let (marks, mut code, mut sum) = (panel.row(row), String::new(), 0.0);
    for (&(style, mark), position) in marks.iter().zip(0..) {
        if kind == Kind::Stacks {
            let part = mark.median().unwrap_or(0.0);
            code.extend((part > 0.0).then(|| rectangle(style, [sum, sum + part], middle)));
            sum += part;
            continue;
        }
        let y = middle + f64::from(position) - (marks.len() - 1) as f64 / 2.0;
        code += &caption(mark, y);
        let Ok([low, median, high]) = mark.value else { continue };
        code += &match kind {
            Kind::Dots => format!(
                "\\addplot[{}] coordinates {{({},{})}};\n",
                marker(style),
                number(median),
                number(y)
            ),
            _ => rectangle(style, [0.0, median], y),
        };
        let [from, to, y] = [low, high, y].map(number);
        code.extend((low < high).then(|| format!("\\addplot[black, mark=|, mark size=1.6pt] coordinates {{({from},{y}) ({to},{y})}};\n")));
    }
    code.extend((kind == Kind::Stacks).then(|| caption(&panel.stack(row), middle)));
    code
}
