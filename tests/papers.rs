//! The suites of the papers' evaluations, from a copy to a compiled document.

use std::process::Command;

use crate::harness::{code_blocks, command, finish, folder_with, read};

const SUITES: [&str; 4] = ["faust", "dkl23", "dkls19", "xue"];

/// A folder in which the small form of a copy of the suite has run, with its results in `o`.
fn small_form(suite: &str) -> tempfile::TempDir {
    let folder = folder_with(&[]);
    command(&folder, &format!("new s.toml --from {suite}")).text();
    let text = read(&folder, "s.toml");
    let quick = String::from_iter(text.lines().filter_map(|line| line.strip_prefix("# Quick:")));
    let finished = command(&folder, &format!("run s.toml --out o {quick}"));
    assert!(
        finished.status == 0 && !finished.stderr.contains("cannot be drawn"),
        "{}",
        finished.stderr
    );
    assert_eq!(
        read(&folder, "o/figures/all.tex").matches("\\input").count(),
        text.matches("[[figure]]").count()
    );
    folder
}

#[test]
fn each_suite_makes_all_of_its_figures() {
    SUITES.iter().for_each(|suite| drop(small_form(suite)));
}

#[test]
fn the_manuals_figures_are_drawn() {
    let folder = folder_with(&[("s.toml", &code_blocks("docs/papers.md", "toml")[0])]);
    let finished = command(&folder, "run s.toml --out o --set runs=1");
    assert!(finished.status == 0 && !finished.stderr.contains("warning"), "{}", finished.stderr);
    assert!(read(&folder, "o/figures/latency.pgf").contains("Round-trip time (ms)"));
}

#[test]
fn a_copy_takes_its_matrix_along_and_overwrites_nothing() {
    let folder = folder_with(&[("taken/atlantic.csv", "mine")]);
    command(&folder, "new here/a.toml --from atlantic").text();
    command(&folder, "new here/b.toml --from latency/atlantic").text();
    command(&folder, "check here/a.toml").text();
    assert_eq!(command(&folder, "new taken/a.toml --from atlantic").status, 2);
    assert_eq!(read(&folder, "taken/atlantic.csv"), "mine");
    command(&folder, "new c.toml --from atlantik").refused_with("atlantic");
}

#[test]
#[ignore = "it needs pdflatex and poppler"]
fn the_figures_compile_into_two_columns_with_their_fonts_embedded() {
    for suite in SUITES {
        let folder = small_form(suite);
        let home = folder.path().join("o/figures");
        let tool = |name, arguments: &[&str]| {
            let output = Command::new(name).args(arguments).current_dir(&home).output().unwrap();
            let printed = String::from_utf8_lossy(&output.stdout).into_owned();
            assert!(output.status.success(), "{suite}: {printed}");
            printed
        };
        for document in ["all.tex", "all.pgfplots.tex"] {
            let log = tool("pdflatex", &["-halt-on-error", "-interaction=nonstopmode", document]);
            assert!(!log.contains("Overfull \\hbox"), "{suite}: {log}");
        }
        let fonts = tool("pdffonts", &["all.pdf"]);
        assert!(
            fonts.contains("TeXGyreTermes")
                && fonts.lines().skip(2).all(|line| line.contains(" yes yes ")),
            "{fonts}"
        );
    }
}

#[test]
#[ignore = "it needs poppler"]
fn a_pdf_has_its_width_its_font_and_its_method() {
    let folder = crate::reports::results(crate::reports::HOSTILE);
    for (font, name) in
        [("times", "Termes"), ("computer-modern", "LMRoman"), ("libertine", "Libertinus")]
    {
        command(&folder, &format!("report o --out f.pdf --font {font} --width 5in")).text();
        let tool = |name, arguments: &[&str]| {
            finish(Command::new(name).args(arguments).current_dir(&folder)).text()
        };
        assert!(
            tool("pdffonts", &["f.pdf"]).contains(name)
                && tool("pdfinfo", &["f.pdf"]).contains(" 360 x ")
        );
        let text = tool("pdftotext", &["f.pdf", "-"]);
        assert!(
            text.contains("Parties n")
                && text.contains("<img")
                && text.contains("median of 7 samples"),
            "{text}"
        );
    }
}
