"""A new user's terminal: an empty folder, an empty home, and no cluster."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# The first `go test` compiles client-go.
COMMAND_SECONDS = 900
START_SECONDS = 60


class Terminal:
    def __init__(self, scratch: Path, environment: dict[str, str], cleanups: ExitStack) -> None:
        self.scratch, self.environment, self.cleanups = scratch, environment, cleanups
        self.has_cluster = False

    @property
    def folder(self) -> Path:
        return Path(self.environment["PWD"])

    def run(self, command: str) -> tuple[bool, str]:
        """Returns whether it succeeded, and both its outputs. A `cd` or an `export` holds for later commands."""
        saved = self.scratch / "environment"
        process, log = self.spawn(f"{command}\nstatus=$?; env -0 >'{saved}'; exit $status")
        try:
            succeeded = process.wait(COMMAND_SECONDS) == 0
        except subprocess.TimeoutExpired:
            return False, f"{log.read_text()}(still running after {COMMAND_SECONDS} s)\n"
        if succeeded:
            self.environment = dict(entry.split("=", 1) for entry in saved.read_text().split("\0") if entry)
        return succeeded, log.read_text()

    def serve(self, command: str) -> tuple[bool, str]:
        """Leaves a `towtank up` running, as in another terminal, and returns once it is ready or has failed."""
        process, log = self.spawn(f"exec {command}")
        deadline = time.monotonic() + START_SECONDS
        while "towtank is ready" not in log.read_text():
            if process.poll() is not None or time.monotonic() > deadline:
                return False, log.read_text()
            time.sleep(0.02)
        self.has_cluster = True
        return True, log.read_text()

    def spawn(self, script: str) -> tuple[subprocess.Popen[bytes], Path]:
        with tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as log:
            process = subprocess.Popen(
                ["bash", "-euo", "pipefail", "-c", script],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.cleanups.callback(end, process)
        return process, Path(log.name)


def end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def new_terminal(programs: list[Path], settings: dict[str, str]) -> Iterator[Terminal]:
    """`programs` come first on its PATH, and `settings` are all that it has of the caller's other variables."""
    with ExitStack() as cleanups:
        scratch = Path(cleanups.enter_context(tempfile.TemporaryDirectory(prefix="towtank-manual-"))).resolve()
        for name in ("bin", "home", "tmp", "work"):
            (scratch / name).mkdir()
        for program in programs:
            (scratch / "bin" / program.name).symlink_to(program.resolve())
        # Without a kubeconfig kubectl tries localhost:8080, which may be somebody's. This port never listens.
        closed = cleanups.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        environment = settings | {
            "HOME": str(scratch / "home"),
            "KUBERNETES_MASTER": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "PATH": f"{scratch / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PWD": str(scratch / "work"),
            "TMPDIR": str(scratch / "tmp"),
        }
        yield Terminal(scratch, environment, cleanups)
