"""The examples of the manual's page on Python."""

import re

from folder import ROOT

BLOCKS = re.findall(
    r"^```(\w+)\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.MULTILINE | re.DOTALL
)


def write_examples(folder):
    """Each block whose first line names a file. It gives the names of those in Python."""
    scripts = []
    for language, text in BLOCKS:
        if named := re.match(r"(?:#|//) (\w+\.\w+)\n", text):
            (folder / named[1]).write_text(text[named.end() :])
            scripts += [named[1]] * (language == "python")
    assert len(scripts) == sum(language == "python" for language, _ in BLOCKS)
    return scripts
