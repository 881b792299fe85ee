//! Any text as LaTeX that pdflatex compiles without a package.

use super::terminal::one_line;

/// The commands of the small Greek letters from alpha to omega, in Unicode's order.
#[rustfmt::skip]
const SMALL_GREEK: [&str; 25] = [
    r"\alpha", r"\beta", r"\gamma", r"\delta", r"\varepsilon", r"\zeta", r"\eta", r"\theta",
    r"\iota", r"\kappa", r"\lambda", r"\mu", r"\nu", r"\xi", "o", r"\pi", r"\rho", r"\varsigma",
    r"\sigma", r"\tau", r"\upsilon", r"\varphi", r"\chi", r"\psi", r"\omega",
];

/// The other characters that LaTeX has in math mode.
#[rustfmt::skip]
const MATH: &[(char, &str)] = &[
    ('Γ', r"\Gamma"), ('Δ', r"\Delta"), ('Θ', r"\Theta"), ('Λ', r"\Lambda"), ('Ξ', r"\Xi"),
    ('Π', r"\Pi"), ('Σ', r"\Sigma"), ('Φ', r"\Phi"), ('Ψ', r"\Psi"), ('Ω', r"\Omega"),
    ('µ', r"\mu"), ('ℓ', r"\ell"), ('≤', r"\leq"), ('≥', r"\geq"), ('≠', r"\neq"),
    ('≈', r"\approx"), ('±', r"\pm"), ('×', r"\times"), ('÷', r"\div"), ('·', r"\cdot"),
    ('−', "-"), ('∞', r"\infty"), ('∈', r"\in"), ('→', r"\rightarrow"), ('←', r"\leftarrow"),
    ('↔', r"\leftrightarrow"), ('¹', "^1"), ('²', "^2"), ('³', "^3"), ('°', r"^\circ"),
];

/// The Latin letters that LaTeX's default font encoding lacks.
const MISSING_LETTERS: &str = "ÐðÞþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ";

/// A character that LaTeX cannot set is shown by its code point.
pub(crate) fn escape(text: &str) -> String {
    one_line(text).chars().map(escape_character).collect()
}

fn escape_character(character: char) -> String {
    if let Some((_, command)) = MATH.iter().find(|(own, _)| *own == character) {
        return format!("${command}$");
    }
    match character {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{character}"),
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '<' => r"\textless{}".into(),
        '>' => r"\textgreater{}".into(),
        '|' => r"\textbar{}".into(),
        // After a row's end, these would be read as its options.
        '[' | '*' => format!("{{{character}}}"),
        '–' => "--".into(),
        '—' => "---".into(),
        '\u{a0}' => "~".into(),
        'α'..='ω' => format!("${}$", SMALL_GREEK[character as usize - 'α' as usize]),
        ' '..='~' | '‘' | '’' | '“' | '”' | '…' => character.into(),
        'À'..='ſ' if !MISSING_LETTERS.contains(character) => character.into(),
        _ => format!("{{[}}U+{:04X}]", u32::from(character)),
    }
}

#[cfg(test)]
mod tests {
    use super::escape;

    #[test]
    fn what_pdflatex_does_not_know_becomes_a_command_or_a_code_point() {
        assert_eq!(escape("κ ≤ 4 µs"), r"$\kappa$ $\leq$ 4 $\mu$s");
        assert_eq!(escape("Zürich, Łódź"), "Zürich, Łódź");
        assert_eq!(escape("東 ę"), "{[}U+6771] {[}U+0119]");
    }
}
