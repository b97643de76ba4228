"""The guide's commands work and print what it shows, and the reference matches the help."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]


def examples(page):
    """Each command of the page's console blocks, and the output that is shown for it."""
    for block in re.findall(r"```console\n(.*?)```", page, re.DOTALL):
        for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            yield example.split("\n", 1)


@pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")
def test_the_guide_runs_on_the_sample_corpus(project, tfidf):
    shutil.copytree(REPOSITORY / "sample_corpus", "sample_corpus")
    (project.path / ".git").mkdir()
    listed = list(examples((REPOSITORY / "docs" / "guide.md").read_text(encoding="utf-8")))
    assert len(listed) > 20
    for command, shown in listed:
        if re.search("[|>]", command):
            script = f'tfidf() {{ {shlex.quote(sys.executable)} -P -m tfidf_cli "$@"; }}; set -o pipefail; {command}'
            printed = subprocess.run(["bash", "-c", script], check=True, capture_output=True, encoding="utf-8").stdout
        else:
            printed = tfidf(*shlex.split(command)[1:]).out
        assert printed.endswith(shown.removeprefix("...\n")), command


def test_the_reference_is_up_to_date():
    script = runpy.run_path(str(REPOSITORY / "scripts" / "command_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"](), "Run scripts/command_reference.py"
