//! The coordinator's side of live runs.

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use uclab_runtime::live::{Coordinator, Role, Wire, dismiss};
use uclab_runtime::sim::{Live, Observer, RunReport};

use super::cluster::Cluster;
use super::wire::QuicWire;
use super::{Roster, Work, members};
use crate::error::{BadInput, Error};
use crate::machine::VERSION;
use crate::scenario::Additions;
use crate::scenario::{Point, Scenario};

/// Runs live points, on a roster's processes or on new ones of its own.
pub(crate) struct LiveRunner<'a> {
    scenarios: &'a [Scenario<'a>],
    additions: &'a Additions,
    roster: Option<Rc<QuicWire>>,
}

impl<'a> LiveRunner<'a> {
    pub(crate) fn new(
        scenarios: &'a [Scenario<'a>],
        additions: &'a Additions,
        roster: Option<&Path>,
        key: Option<&Path>,
    ) -> Result<Self, BadInput> {
        let open = |path| {
            let roster = Roster::read(path)?;
            let needed = scenarios.iter().flat_map(|scenario| &scenario.points).flat_map(members);
            needed.into_iter().try_for_each(|role| roster.position(role).map(drop))?;
            QuicWire::open(roster, Role::Coordinator, key).map(Rc::new)
        };
        Ok(Self { scenarios, additions, roster: roster.map(open).transpose()? })
    }

    /// One run of the point at `position` among those of all scenarios.
    pub(crate) fn run(
        &self,
        position: usize,
        seed: u64,
        is_traced: bool,
        observer: Box<dyn Observer>,
    ) -> Result<RunReport, Error> {
        let numbered = |scenario: &'a Scenario<'a>| {
            scenario.points.iter().enumerate().map(move |point| (scenario, point))
        };
        let (scenario, (index, point)) =
            self.scenarios.iter().flat_map(numbered).nth(position).expect("a slot has a point");
        let (input, additions) = (scenario.input.clone(), self.additions.clone());
        let work =
            Work { version: VERSION.to_owned(), input, additions, point: index, seed, is_traced };
        if let Some(links) = &self.roster {
            return coordinate(links, point, &work, observer);
        }
        let (cluster, roster) = Cluster::start(&members(point), !point.program_files.is_empty())?;
        let links = Rc::new(QuicWire::open(roster, Role::Coordinator, None)?);
        let report = coordinate(&links, point, &work, observer);
        dismiss(&*links, &members(point));
        drop(cluster);
        report
    }

    /// Whether runs can follow one that was halted. A roster's processes have ended by then.
    pub(crate) fn outlives_a_halt(&self) -> bool {
        self.roster.is_none()
    }
}

impl Drop for LiveRunner<'_> {
    fn drop(&mut self) {
        let Some(links) = &self.roster else { return };
        let members = Vec::from_iter(
            links.roster.roles.iter().copied().filter(|&role| role != Role::Coordinator),
        );
        dismiss(&**links, &members);
        let farthest = members.iter().map(|&member| links.round_trip(member)).max();
        std::thread::sleep(Duration::from_millis(200) + 4 * farthest.unwrap_or_default());
    }
}

fn coordinate(
    links: &Rc<QuicWire>,
    point: &Point,
    work: &Work,
    observer: Box<dyn Observer>,
) -> Result<RunReport, Error> {
    links.reset(point, work.seed)?;
    let patience = point.live.expect("the links took the point for a live one").patience;
    let described = serde_json::to_value(work).expect("a scenario is JSON");
    let live = Live::Coordinator(
        Coordinator::begin(links.clone(), &members(point), patience, described)?.into(),
    );
    let report = point
        .simulation(work.seed)
        .live(live)
        .trace(work.is_traced)
        .observer(observer)
        .run(|env| point.experiment.run(env))?;
    match &report.halted {
        Some(why) if report.phases.is_empty() => {
            let help = "start `uclab party` for every member, with this roster and its own key";
            Err(BadInput::new(format!("timeout: the run could not begin: {why}"), help).into())
        }
        _ => Ok(report),
    }
}
