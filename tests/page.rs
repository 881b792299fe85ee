//! The report page, as text and in a browser.

use std::path::Path;
use std::process::Command;

use crate::harness::{command, finish, read};
use crate::reports::{HOSTILE, results};

const OUTAGE: &str = r#"
title = "<b>An</b> outage & a-very-long-word-that-has-no-space-in-it-and-is-wider-than-any-phone's-screen"
protocol = "tbbs"
params = { n = 3, t = 2, batch = 32 }
realize = { keygen = "ideal", prep = "dealt" }
compute.mode = "free"
workload = { rate = 10, arrivals = "constant", duration = "4s", timeout = "200ms", refill = "blocking" }
fault = [{ kind = "down", parties = [1], at = "1s", until = "2.5s" }]
sweep.network.rtt = ["10ms", "20ms"]
"#;

fn page(folder: impl AsRef<Path>) -> String {
    command(&folder, "report o").text();
    read(folder, "o/report.html")
}

#[test]
fn the_page_leads_with_the_result_and_says_each_condition_once() {
    let page = page(results(OUTAGE));
    let places =
        ["99% of the requests", "From 1 s to 2.5 s: server 1 down.", "<table", "<svg", "Tables"];
    let places = places.map(|text| page.find(text).unwrap_or_else(|| panic!("no {text}")));
    assert!(places.is_sorted(), "{places:?}");
    assert!(page.contains(">Server 1 down</text>") && page.contains(">Refill"), "{page}");
    assert_eq!(page.matches("Ideal, and so free").count(), 1);
    assert!(
        page.contains("<th>rtt</th>") || page.contains("\">rtt</th>"),
        "no column for the sweep"
    );
    // Two round trips are a table, and not a plot.
    assert!(!page.contains("Round-trip time"));
}

/// It lists what is wrong with the rendered page, and hands that to the frame around it.
const INSPECTION: &str = "<script>
    const faults = [], all = (selector, within = document) => [...within.querySelectorAll(selector)];
    all('details').forEach((details) => details.open = true);
    for (const svg of all('svg').filter((svg) => svg.getBoundingClientRect().width)) {
        const frame = svg.getBoundingClientRect(), scale = frame.width / svg.viewBox.baseVal.width;
        const boxes = all('text', svg).map((text) => [text, text.getBoundingClientRect()]);
        for (const [text, own] of boxes) {
            const overlaps = ([other, box]) => other !== text && own.left < box.right - 1
                && box.left < own.right - 1 && own.top < box.bottom - 2 && box.top < own.bottom - 2;
            if (own.left < frame.left - 1 || own.right > frame.right + 1 || own.top < frame.top - 1
                || own.bottom > frame.bottom + 1) faults.push('cut ' + text.textContent);
            if (boxes.some(overlaps)) faults.push('overlapping ' + text.textContent);
            if (parseFloat(getComputedStyle(text).fontSize) * scale < 8.5) faults.push('small ' + text.textContent);
        }
    }
    for (const needed of NEEDED) if (!all(needed).length) faults.push('no ' + needed);
    if (all('img, h1 b').length || all('script').length > 1 || performance.getEntriesByType('resource').length) faults.push('foreign');
    if (document.documentElement.scrollWidth > innerWidth) faults.push('too wide');
    parent.postMessage(innerWidth + ': [' + faults + ']', '*');
</script>";

/// A headless window cannot be as narrow as a phone, but a frame can.
const FRAMES: &str = "<script>
    const all = [];
    onmessage = (message) => { all.push(message.data); document.title = 'faults at ' + all.sort(); };
</script><iframe src=page.html width=1000></iframe><iframe src=page.html width=360></iframe>";

/// What is wrong with the page of `scenario`, which must have all that is `needed`.
fn faults(scenario: &str, needed: &[&str]) -> String {
    let folder = results(scenario);
    let inspection = INSPECTION.replace("NEEDED", &format!("{needed:?}"));
    let page = page(&folder).replace("Content-Security-Policy", "off") + &inspection;
    std::fs::write(folder.path().join("page.html"), page).unwrap();
    std::fs::write(folder.path().join("frames.html"), FRAMES).unwrap();
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --hide-scrollbars --virtual-time-budget=5000 --dump-dom";
    let (mut browser, home) = (Command::new("chromium"), folder.path().display());
    browser.args(flags.split_whitespace()).arg(format!("--user-data-dir={home}/profile"));
    if finish(Command::new("id").arg("-u")).text().trim() == "0" {
        browser.arg("--no-sandbox");
    }
    let rendered = finish(browser.arg(format!("file://{home}/frames.html"))).text();
    rendered.split(['<', '>']).find(|text| text.starts_with("faults at ")).unwrap().to_owned()
}

#[test]
#[ignore = "needs chromium"]
fn the_page_renders_whole_in_a_wide_and_in_a_narrow_window() {
    let of_cheating =
        ["figure .series", ".interval", "td", ".timeline", ".tampered", ".abort", ".bar", ".cheat"];
    assert_eq!(faults(HOSTILE, &of_cheating), "faults at 1000: [],360: []");
    assert_eq!(
        faults(OUTAGE, &[".event", ".missing"]),
        "faults at 1000: [no .missing],360: [no .missing]"
    );
}
