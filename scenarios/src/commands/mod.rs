//! One module per command.

pub(crate) mod check;
pub(crate) mod list;
pub(crate) mod run;

/// How a command ended that ran to its end.
pub(crate) enum Verdict {
    Held,
    Failed,
}

#[derive(clap::Args)]
pub(crate) struct Overrides {
    /// Override a dotted key everywhere, as in --set params.t=5 or --set network.rtt=20ms
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub(crate) assignments: Vec<String>,
}
