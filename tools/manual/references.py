"""Checks what a page says of the repository: links, anchors, paths and excerpts of code."""

import re
from collections.abc import Iterator
from pathlib import Path

from pages import Fault, Page, line_at, shows

LINK = re.compile(r"\]\((?![a-z]+:)([^)#\s]*)(?:#([^)\s]+))?\)")
PATH = re.compile(r"`((?:\.ci|crates|docs|examples|fuzz|tools)/[\w./-]*)[` ]")


def anchors(page: Page) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.+)$", page.prose)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check_links(page: Page) -> Iterator[Fault]:
    for link in LINK.finditer(page.prose):
        target, line = page.path.parent / (link[1] or page.path.name), line_at(page.prose, link.start())
        if not target.exists():
            yield Fault(page.path, line, f"{link[1]} does not exist")
        elif link[2] and target.suffix == ".md" and link[2] not in anchors(Page.read(target)):
            yield Fault(page.path, line, f"{target.name} has no heading #{link[2]}")


def check_paths(page: Page, root: Path) -> Iterator[Fault]:
    for path in PATH.finditer(page.prose):
        if not (root / path[1]).exists():
            yield Fault(page.path, line_at(page.prose, path.start()), f"{path[1]} does not exist")


def check_excerpts(page: Page, root: Path) -> Iterator[Fault]:
    """Code is quoted from a file that is compiled, whatever its indentation there. `// ...` leaves lines out."""

    def unindented(code: str) -> str:
        return re.sub(r"(?m)^[ \t]*(// (?=\.\.\.$))?", "", code)

    for block in page.blocks:
        if block.mark.startswith("from: "):
            source = root / block.mark.removeprefix("from: ")
            if not source.is_file():
                yield Fault(page.path, block.line, f"{source} does not exist")
            elif not shows(f"...\n{unindented(block.text)}...", unindented(source.read_text(encoding="utf-8"))):
                yield Fault(page.path, block.line, f"{source} does not hold these lines")
        elif block.language in ("rust", "go"):
            yield Fault(page.path, block.line, "say which compiled file this is from, with `from: PATH`")


def check_references(page: Page, root: Path) -> list[Fault]:
    return [*check_links(page), *check_paths(page, root), *check_excerpts(page, root)]


def check_reach(pages: list[Page]) -> list[Fault]:
    """Links lead from the first page to every other."""
    unreached, reached = {page.path.resolve(): page for page in pages[1:]}, pages[:1]
    for page in reached:
        for link in LINK.finditer(page.prose):
            if found := unreached.pop((page.path.parent / link[1]).resolve(), None):
                reached.append(found)
    return [Fault(page.path, 1, f"no links lead here from {pages[0].path}") for page in unreached.values()]
