//! Holds the paced model against this machine's own TCP, on plain exchanges among a few hosts.
//! `scripts/try-kernel-tcp` runs it in a network namespace of its own.

#[cfg(target_os = "linux")]
mod comparison;
#[cfg(target_os = "linux")]
mod hosts;
#[cfg(target_os = "linux")]
mod relay;

fn main() -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    return comparison::print();
    #[cfg(not(target_os = "linux"))]
    return Err(std::io::Error::other("the model is of Linux's TCP"));
}
