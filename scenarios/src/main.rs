//! The `uclab` command, with the protocols that ship with it.

fn main() -> std::process::ExitCode {
    uclab::main(uclab::registry())
}
