"""Types a page's commands, from top to bottom, and compares what they print with what it shows."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import indent

from pages import Block, Fault, Page, shows
from terminal import Terminal

# A line that ends in a backslash or a pipe goes on.
COMMAND = r"((?:.*[\\|]\n)*.+)\n"
OTHER_LANGUAGES = {"csv", "go", "json", "rust", "text", "toml", "yaml"}


@dataclass(frozen=True)
class Command:
    line: int
    text: str
    # None in an `sh` block, which shows no output.
    shown: str | None


@dataclass
class Tally:
    run: int = 0
    compared: int = 0
    not_run: list[str] = field(default_factory=list)


def commands_of(block: Block) -> Iterator[Command]:
    has_output = block.language == "console"
    pattern = rf"^\$ {COMMAND}((?:(?!\$ ).*\n)*)" if has_output else rf"^(?!#){COMMAND}"
    for found in re.finditer(pattern, block.text, re.MULTILINE):
        line = block.line + 1 + block.text.count("\n", 0, found.start())
        yield Command(line, found[1], found[2].rstrip("\n") if has_output else None)


def complaint(command: Command, succeeded: bool, output: str) -> str | None:
    must_fail = re.search(r"(?mi)^(error|failed)\b", command.shown or "") is not None
    if succeeded == must_fail:
        return "succeeded, though the page shows a failure" if succeeded else "failed"
    if command.shown is not None and not shows(command.shown, output):
        return "does not print what the page shows"
    return None


def type_command(page: Page, command: Command, terminal: Terminal, patience: float) -> None:
    is_server = re.match(r"towtank up (?!.*--help)", command.text) is not None
    deadline = time.monotonic() + patience
    succeeded, output = terminal.serve(command.text) if is_server else terminal.run(command.text)
    while problem := complaint(command, succeeded, output):
        # A live cluster is often a moment behind, so a reader would ask again too.
        if is_server or command.shown is None or not terminal.has_cluster or time.monotonic() >= deadline:
            raise Fault(page.path, command.line, f"`{command.text}` {problem}:\n{indent(output, '    ')}")
        time.sleep(0.2)
        succeeded, output = terminal.run(command.text)


def follow(page: Page, terminal: Terminal, patience: float) -> Tally:
    """Raises the first fault, as later commands build on earlier ones."""
    tally = Tally()
    for block in page.blocks:
        if block.language in OTHER_LANGUAGES:
            if named := re.match(r"# ([\w.-]+\.\w+)\n", block.text):
                (terminal.folder / named[1]).write_text(block.text, encoding="utf-8")
        elif block.language not in ("sh", "console"):
            raise Fault(page.path, block.line, f"call this block sh, console or one of {sorted(OTHER_LANGUAGES)}")
        elif reason := page.reason_not_to_run(block):
            tally.not_run.append(reason)
        elif block.language == "console" and not block.text.startswith("$ "):
            raise Fault(page.path, block.line, "a console block begins with `$ ` and a command")
        else:
            for command in commands_of(block):
                type_command(page, command, terminal, patience)
                tally.run += 1
                tally.compared += command.shown is not None
    return tally
