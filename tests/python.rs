//! The Python package. These tests need a `python3` for which it is installed, with MPyC.

use serde_json::{Value, json};

use crate::harness::{code_blocks, command, figure, folder_with, read};

const GUIDE: &str = "docs/python.md";

/// The point of three parties that run `python3` with these `arguments`, 100 ms apart.
fn run(program: &str, arguments: &str) -> Value {
    let scenario = format!(
        "protocol = 'process'\nparams.command = ['python3', {arguments}]\n\
         compute.mode = 'free'\nnetwork = {{ model = 'flow', rtt = '100ms' }}"
    );
    let folder = folder_with(&[("s.toml", &scenario), ("p.py", program)]);
    command(&folder, "run s.toml --allow-exec --json").points().remove(0)
}

fn outputs(point: &Value) -> &Value {
    &point["runs"][0]["artifacts"]["outputs"]
}

#[test]
#[ignore = "needs the Python package"]
fn the_guide_leads_to_a_plot_and_to_a_cheater() {
    let (program, scenarios) = (code_blocks(GUIDE, "python"), code_blocks(GUIDE, "toml"));
    let files =
        [("sum.py", &program[0]), ("sum.toml", &scenarios[0]), ("cheat.toml", &scenarios[1])];
    let folder = folder_with(&files.map(|(name, text)| (name, text.as_str())));
    let lines = code_blocks(GUIDE, "sh").concat();
    let run = |line: &str| command(&folder, line.strip_prefix("uclab ").unwrap()).text();
    let printed = String::from_iter(lines.lines().map(run));
    assert!(printed.contains(": 60") && printed.contains(": 210"), "{printed}");
    assert!(printed.contains("eight-bytes"), "{printed}");
    assert!(read(&folder, "latency.svg").contains("n = 6"));
    command(&folder, "replay results --allow-exec").text();
}

#[test]
#[ignore = "needs the Python package"]
fn sleeps_timeouts_and_tasks_keep_virtual_time() {
    let program = r#"
import asyncio, uclab
print("This must not disturb the lines.")

async def main(party):
    if party.me > 1:
        await asyncio.sleep(10 - party.me)
        return await party.send(1, "late", bytes([party.me]))
    listening = asyncio.create_task(party.receive_any("late"))
    try:
        await asyncio.wait_for(party.receive(2, "never"), 60)
    except asyncio.TimeoutError:
        second = await party.receive(2, "late")
        return [(await listening)[0], await asyncio.to_thread(second.hex)]

uclab.run(main)
"#;
    let point = run(program, "'p.py'");
    assert_eq!(outputs(&point), &json!({ "1": [3, "02"], "2": null, "3": null }));
    assert_eq!(figure(&point, "run", "latency_ns") / 1_000_000, 60_000);
}

#[test]
#[ignore = "needs the Python package"]
fn an_mpyc_program_runs_with_barriers_and_two_sessions() {
    let program = r#"
import sys
from mpyc.runtime import mpc

async def main():
    secint = mpc.SecInt()
    for scale in map(int, sys.argv[1:]):
        async with mpc:
            inputs = mpc.input(secint(scale * (mpc.pid + 1)))
            product = mpc.prod(inputs)
            await mpc.barrier()
            print(await mpc.output([product, mpc.max(inputs)]))

if __name__ == "__main__":
    mpc.run(main())
"#;
    let point = run(program, "'-m', 'uclab.mpyc', 'p.py', '1', '10'");
    for party in ["1", "2", "3"] {
        assert_eq!(outputs(&point)[party], json!(["[6, 3]", "[6000, 30]"]));
    }
    let rounds = figure(&point, "run", "rounds");
    assert!(rounds > 10 && figure(&point, "run", "latency_ns") / 50_000_000 == rounds, "{point}");
}
