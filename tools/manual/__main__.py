"""Checks the manual's links and excerpts, and runs its commands. docs/testing.md says how blocks are marked."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import Tally, follow
from pages import Fault, Page
from references import check_reach, check_references
from terminal import new_terminal

ROOT = Path(os.path.relpath(Path(__file__).parents[2]))
PATIENCE_SECONDS = 30


def find_programs(towtank: Path) -> list[Path]:
    if not towtank.is_file() or towtank.name != "towtank":
        sys.exit(f"error: {towtank} is not a file named towtank. `cargo build` makes one in target/debug.")
    for name in ("curl", "go"):
        if not shutil.which(name):
            sys.exit(f"error: the manual's commands need {name} on the PATH.")
    installed = subprocess.check_output([ROOT / "tools/real-programs", "install"], text=True)
    return [towtank, Path(installed.strip()) / "kubectl"]


def go_settings() -> dict[str, str]:
    """With an empty home, Go would download and compile everything again. So would its first vet."""
    names = ["GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GOTOOLCHAIN", "CGO_ENABLED"]
    settings: dict[str, str] = json.loads(subprocess.check_output(["go", "env", "-json", *names]))
    return settings | {"GOFLAGS": "-vet=off"}


def describe(tally: Tally) -> str:
    run = [f"{tally.run} commands run, {tally.compared} outputs compared"] if tally.run else []
    return "; ".join(run + [f"{count} not run ({reason})" for reason, count in Counter(tally.not_run).items()])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 tools/manual", description=__doc__)
    parser.add_argument("towtank", type=Path, help="the binary to run them with")
    parser.add_argument("pages", type=Path, nargs="*", default=[], help="by default README.md and all of docs/")
    arguments = parser.parse_args()
    programs, settings = find_programs(arguments.towtank), go_settings()
    pages = [Page.read(path) for path in arguments.pages or [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]]

    def follow_in_new_terminal(page: Page) -> Tally | Fault:
        with new_terminal(programs, settings) as terminal:
            try:
                return follow(page, terminal, PATIENCE_SECONDS)
            except Fault as fault:
                return fault

    faults = [fault for page in pages for fault in check_references(page, ROOT)]
    if not arguments.pages:
        faults += check_reach(pages)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for page, outcome in zip(pages, pool.map(follow_in_new_terminal, pages), strict=True):
            if isinstance(outcome, Fault):
                faults.append(outcome)
            elif outcome != Tally():
                print(f"{page.path}: {describe(outcome)}", flush=True)
    for fault in faults:
        print(f"error: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
