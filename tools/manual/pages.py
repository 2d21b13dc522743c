"""Reads the Markdown of the manual."""

import re
from dataclasses import dataclass
from pathlib import Path

FENCE = re.compile(r"^( *)```(\S*) *(.*)\n((?:.*\n)*?)\1```$", re.MULTILINE)


class Fault(Exception):
    """A place where the manual is wrong."""

    def __init__(self, path: Path, line: int, message: str) -> None:
        super().__init__(f"{path}:{line}: {message}")


@dataclass(frozen=True)
class Block:
    line: int
    language: str
    # What follows the language on the opening fence.
    mark: str
    text: str


@dataclass(frozen=True)
class Page:
    path: Path
    blocks: list[Block]
    # The page with each block blanked, so that lines keep their numbers.
    prose: str

    @staticmethod
    def read(path: Path) -> "Page":
        text = path.read_text(encoding="utf-8")
        blocks = [
            Block(line_at(text, fence.start()), fence[2], fence[3], re.sub(f"(?m)^{fence[1]}", "", fence[4]))
            for fence in FENCE.finditer(text)
        ]
        return Page(path, blocks, FENCE.sub(lambda fence: "\n" * fence[0].count("\n"), text))

    def reason_not_to_run(self, block: Block) -> str | None:
        marked = re.fullmatch(r"not-run: (.+)", block.mark) or re.search(r"(?m)^<!-- not-run: (.+) -->$", self.prose)
        return marked[1] if marked else None


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def shows(shown: str, actual: str) -> bool:
    """In what is shown, `...` stands for any text in a line, and alone on a line for any number of lines."""
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else ".*".join(map(re.escape, line.rstrip().split("..."))) + r"\n"
        for line in shown.splitlines()
    )
    return re.fullmatch(pattern, "".join(line.rstrip() + "\n" for line in actual.splitlines())) is not None
