"""Each kind of mistake in a page is found."""

import tempfile
import unittest
from pathlib import Path

from commands import Tally, follow
from pages import Fault, Page
from references import check_reach, check_references
from terminal import new_terminal


class Faults(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def page(self, text: str, name: str = "page.md") -> Page:
        (self.root / name).write_text(text)
        return Page.read(self.root / name)

    def follow(self, text: str) -> Tally:
        with new_terminal([], {}) as terminal:
            return follow(self.page(text), terminal, patience=0)

    def test_files_folders_and_variables_carry_over(self) -> None:
        tally = self.follow(
            "```yaml\n# a.yaml\nsize: 3\n```\n"
            "```sh\nmkdir sub\ncd sub\nexport FILE=../a.yaml\n```\n"
            "```console\n$ cat \\\n  $FILE\n...\nsize: ...\n\n$ echo 'error: no'; false\nerror: no\n```\n"
            "```sh not-run: it fails\nfalse\n```\n"
        )
        self.assertEqual(tally, Tally(run=5, compared=2, not_run=["it fails"]))

    def test_wrong_commands(self) -> None:
        for block, message in [
            ("sh\ntrue\nfalse | cat", ":3: .* failed"),
            ("sh\ntowtank up --no-such-flag", "failed"),
            ("sh not-run:\nfalse", "failed"),
            ("console\n$ echo 12\n1", "does not print"),
            ("console\n$ echo more", "does not print"),
            ("console\n$ printf 'a\\nb\\nc\\n'\na...c", "does not print"),
            ("console\n$ echo error: no\nerror: no", "succeeded"),
            ("console\necho", "begins with"),
            ("bash\ntrue", "call this block"),
        ]:
            with self.subTest(block), self.assertRaisesRegex(Fault, message):
                self.follow(f"```{block}\n```\n")

    def test_references(self) -> None:
        (self.root / "code.rs").write_text("fn a() {\n    b();\n    c();\n}\n")
        sound = "## `why -o` json\n[a](#why--o-json) [b](code.rs)\n```rust from: code.rs\nb();\n// ...\n}\n```\n"
        self.assertEqual(check_references(self.page(sound), self.root), [])
        for text in [
            "[a](gone.md)",
            "[a](page.md#gone)",
            "`crates/gone.rs`",
            "```rust\nb();\n```",
            "```rust from: gone.rs\nb();\n```",
            "```rust from: code.rs\nb();\n}\n```",
        ]:
            with self.subTest(text):
                self.assertEqual(len(check_references(self.page(text), self.root)), 1)

    def test_a_page_that_no_link_leads_to(self) -> None:
        pages = [self.page("[b](b.md)", "a.md"), self.page("[c](c.md)", "b.md"), self.page("", "c.md")]
        self.assertEqual(check_reach(pages), [])
        (fault,) = check_reach([*pages, self.page("[a](a.md)", "d.md")])
        self.assertIn("d.md", str(fault))
