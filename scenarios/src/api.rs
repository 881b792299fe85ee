//! What other crates may use: the names that an author of a protocol, an attack or an ideal world
//! needs. What only the runner needs stays out, and is free to change.

/// Parties, sessions, messages, ideal functionalities and the adversary.
///
/// A party is an async function of a [`Ctx`](runtime::Ctx), and an [`Env`](runtime::Env) runs it for
/// every party, one phase at a time.
pub mod runtime {
    pub use uclab_runtime::{
        Abort, Bug, Bytes, Check, Ctx, Env, Message, Outputs, PartyId, Pending, Phase,
        ProgramFailure, RawMessage, Requirement, Rng, Spawned, Step, Store, Trusted, messages,
        rand_core,
    };

    /// For attacks.
    pub mod adversary {
        pub use uclab_runtime::adversary::{
            Action, Adversary, Decision, Header, Move, Packet, Port, Rule,
        };
    }

    /// From values to bytes and back, and values that rules can tamper with.
    pub mod codec {
        pub use uclab_runtime::codec::{
            Atom, MAX_MESSAGE_BYTES, Mutation, decode, deserialize_atom, encode, serialize_atom,
        };
    }

    /// What a party does for one request, from which a protocol gets scripts and workloads.
    pub mod deployment {
        pub use uclab_runtime::deployment::{
            Deployment, Layout, Referee, Request, Script, Terms, one_by_one,
        };
    }

    /// For the plan of a protocol that serves a workload.
    pub mod load {
        pub use uclab_runtime::load::{
            Arrivals, Rate, RequestCost, Workload, ignore_refills, scripted_requests,
        };
    }

    /// How protocols and realizations make themselves known to scenario files.
    pub mod registry {
        pub use uclab_runtime::registry::{
            Attack, Experiment, Factory, Finding, Interface, Invalid, Key, Kind, Layer, Parameter,
            Protocol, Realization, Registry, Settings, Spec, Target,
        };
    }

    /// For a test that runs a protocol without a scenario file.
    pub mod sim {
        pub use uclab_runtime::sim::{
            AbortReport, Compute, Fault, FaultKind, Machine, Outcome, PhaseReport, RunReport,
            Simulation,
        };
    }

    /// For ideal worlds, simulators and the environments that compare them.
    pub mod uc {
        pub use uclab_runtime::uc::{
            Altered, Comparison, Ending, Endings, Failure, Functionality, Hooks, IdealWorld,
            Observation, Oracle, Side, Simulator, World,
        };
    }
}

/// The functionalities that protocols are built from, each ideal beside real.
pub mod blocks {
    pub use uclab_blocks::{
        base_ot, broadcast, commit, committee, conformance, keygen, mul, ot, signing, wire, zero,
        zk,
    };
}

/// The BBS+ protocols, the functionalities F_Prep and F_Setup under them, and what an attack on them can see and claim.
pub mod bbs {
    pub use uclab_bbs::{Dkl23, Forgery, KeyShare, PlainBbs, Tbbs, Vrf, conformance, prep, setup};
}

/// Threshold ECDSA, and the functionality F_Inv under it.
pub mod ecdsa {
    pub use uclab_ecdsa::{Dkls19, conformance, inverse};
}

/// The cryptography that the interfaces above are written in.
pub mod primitives {
    pub use uclab_primitives::{Transcript, WideField, bbs, dpf, pcf, pcg, sharing};
}

pub use uclab_blocks::curves;
