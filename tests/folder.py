"""What the Python tests share: a folder to run `hwtrace` and other programs in."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HWTRACE = os.environ.get("HWTRACE", str(ROOT / "target/debug/hwtrace"))


class Folder:
    """A place to run programs in."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)

    def call(self, *command, status=0):
        options = {"cwd": self.folder, "capture_output": True, "text": True, "timeout": 300}
        done = subprocess.run(command, check=False, **options)
        assert status in (None, done.returncode), f"{command}: {done.stdout}{done.stderr}"
        return done

    def run(self, *arguments, status=0):
        return self.call(HWTRACE, *arguments, status=status)

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout)
