use serde::Serialize;

use crate::adversary::attack::Adversary;
use crate::adversary::rules::Rule;
use crate::party::PartyId;
use crate::spec::settings::Settings;

/// Builds an attack for one run, or says what the scenario lacks for it.
type Build = fn(&Target) -> Result<Box<dyn Adversary>, String>;

/// An attack that a scenario can name.
#[derive(Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct Attack {
    /// Its name.
    pub name: &'static str,
    /// What it does, and what stops it.
    pub summary: &'static str,
    #[serde(skip)]
    build: Build,
    #[serde(skip)]
    rules: fn() -> Vec<Rule>,
}

impl Attack {
    /// `build` makes the adversary for one run, or says what the scenario lacks for it.
    pub const fn new(name: &'static str, summary: &'static str, build: Build) -> Self {
        Self { name, summary, build, rules: Vec::new }
    }

    /// Makes `rules` part of the attack.
    #[must_use]
    pub const fn with_rules(self, rules: fn() -> Vec<Rule>) -> Self {
        Self { rules, ..self }
    }

    /// The rules that are part of it.
    #[doc(hidden)]
    pub fn rules(&self) -> Vec<Rule> {
        (self.rules)()
    }

    /// The adversary for one run of a scenario.
    #[doc(hidden)]
    pub fn build(
        &self,
        settings: &Settings,
        corrupt: &[PartyId],
    ) -> Result<Box<dyn Adversary>, String> {
        let mut public = Settings::default();
        let known = settings.iter().filter(|(key, _)| *key != "seed");
        known.for_each(|(key, value)| public.set(key, value.clone()));
        let mut corrupt = corrupt.to_vec();
        corrupt.sort_unstable();
        (self.build)(&Target { settings: public, corrupt })
    }
}

/// What an attack knows before the run begins.
#[non_exhaustive]
pub struct Target {
    /// The scenario's keys, without the seed.
    pub settings: Settings,
    /// The corrupt parties, in rising order.
    pub corrupt: Vec<PartyId>,
}

impl Target {
    /// The corrupt servers. An error unless there is one.
    pub fn servers(&self) -> Result<Vec<PartyId>, String> {
        let servers = Vec::from_iter(self.corrupt.iter().copied().filter(|p| p.number().is_some()));
        if servers.is_empty() { Err("corrupt a server".into()) } else { Ok(servers) }
    }

    /// An error unless the client is corrupt.
    pub fn needs_client(&self) -> Result<(), String> {
        let help = || r#"add "client" to the corrupt parties"#.into();
        self.corrupt
            .iter()
            .any(|party| party.client_position().is_some())
            .then_some(())
            .ok_or_else(help)
    }

    /// An error unless `key` has this value.
    pub fn needs(&self, key: &str, value: &str) -> Result<(), String> {
        let holds = self.settings.get(key).is_some_and(|given| given == value);
        holds.then_some(()).ok_or_else(|| format!("set {key} = {value:?}"))
    }
}

/// Something that a referee can confirm.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its name.
    pub name: &'static str,
    /// What it means.
    pub summary: &'static str,
    /// Whether results list it under `adversary_won`, and not under `damage`.
    pub is_win: bool,
}

impl Finding {
    /// Something that the adversary has achieved.
    pub const fn win(name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, is_win: true }
    }

    /// An invalid output that an honest party has accepted.
    pub const fn damage(name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, is_win: false }
    }
}
