//! The life of a party's process: it takes part in runs until it is dismissed.

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use serde::Deserialize;
use uclab_runtime::live::{Assignment, PartyProcess, Role, await_assignment};
use uclab_runtime::registry::Registry;
use uclab_runtime::sim::Live;

use super::wire::QuicWire;
use super::{Roster, Work, create_private_folder};
use crate::error::{BadInput, Error};
use crate::machine::VERSION;
use crate::scenario::Scenario;

/// Lets a last word reach the coordinator.
const LINGER: Duration = Duration::from_millis(300);

pub(crate) enum Ending {
    Dismissed,
    GaveUp(String),
}

pub(crate) fn play(
    roster: Roster,
    role: Role,
    key: Option<&Path>,
    state: &Path,
    mut patience: Duration,
    registry: &Registry,
) -> Result<Ending, Error> {
    let links = Rc::new(QuicWire::open(roster, role, key)?);
    create_private_folder(state)?;
    loop {
        let assignment = match await_assignment(&*links, patience) {
            Ok(Some(assignment)) => assignment,
            Ok(None) => return Ok(Ending::Dismissed),
            Err(why) => return Ok(Ending::GaveUp(why)),
        };
        let halted = take_part(&links, role, &assignment, state, &mut patience, registry);
        if let Err(error) = &halted {
            assignment.refuse(&*links, error.to_string());
        }
        if !matches!(halted, Ok(None)) {
            std::thread::sleep(LINGER);
        }
        if let Some(why) = halted? {
            return Ok(Ending::GaveUp(why));
        }
    }
}

/// Returns why the run was halted, if it was.
fn take_part(
    links: &Rc<QuicWire>,
    role: Role,
    assignment: &Assignment,
    state: &Path,
    patience: &mut Duration,
    registry: &Registry,
) -> Result<Option<String>, Error> {
    let foreign = || {
        BadInput::new(
            format!("the coordinator does not run uclab {VERSION}"),
            "use one version everywhere",
        )
    };
    let work = Work::deserialize(&assignment.work)
        .ok()
        .filter(|work| work.version == VERSION)
        .ok_or_else(foreign)?;
    let scenario = Scenario::reload(&work.input, &work.additions, registry)?;
    let point = scenario.points.get(work.point).ok_or_else(foreign)?;
    links.reset(point, work.seed)?;
    let keys = point.live.ok_or_else(foreign)?;
    *patience = keys.patience.timeout;

    let member = PartyProcess::join(links.clone(), role, assignment, keys.patience, state)
        .map_err(|error| {
            BadInput::new(
                format!("cannot use the state {error}"),
                "without it, this party cannot rejoin the run",
            )
        })?;
    let member = Rc::new(member);
    let report = point
        .simulation(work.seed)
        .live(Live::Party(member.clone()))
        .trace(work.is_traced)
        .run(|env| point.experiment.run(env));
    member.leave().map_err(Error::saving(state))?;
    Ok(report?.halted)
}
