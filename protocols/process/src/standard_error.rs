//! The end of what a program has written to standard error.

use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::sync::watch;

const KEPT_BYTES: usize = 4096;
const KEPT_LINES: usize = 20;

pub(crate) struct StandardError(watch::Receiver<Vec<u8>>);

impl StandardError {
    /// Reads `stream` all the time, so that the program never waits for room in it.
    pub(crate) fn follow(mut stream: ChildStderr) -> Self {
        let (tail, receiver) = watch::channel(Vec::new());
        tokio::spawn(async move {
            let mut chunk = vec![0; 1 << 16];
            while let Ok(length @ 1..) = stream.read(&mut chunk).await {
                tail.send_modify(|tail| {
                    tail.extend(&chunk[..length]);
                    tail.drain(..tail.len().saturating_sub(KEPT_BYTES));
                });
            }
        });
        Self(receiver)
    }

    /// Waits until the stream has ended.
    pub(crate) async fn ended(&mut self) {
        while self.0.changed().await.is_ok() {}
    }

    pub(crate) fn last_lines(&self) -> Vec<String> {
        let text = String::from_utf8_lossy(&self.0.borrow()).into_owned();
        let lines = Vec::from_iter(text.trim_end().lines().map(str::to_owned));
        lines[lines.len().saturating_sub(KEPT_LINES)..].to_vec()
    }
}
