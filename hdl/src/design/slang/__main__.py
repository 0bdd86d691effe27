"""Elaborates a design with slang, and prints what hwtrace needs of it as JSON.

The first argument is `describe` or `trace`, and the rest are slang's own. `model.rs` has the JSON.
"""

import json
import shlex
import sys

try:
    from pyslang.driver import Driver
except ImportError:
    sys.exit(3)

from flow import Flow
from hierarchy import Hierarchy
from sources import Sources
from wiring import trace

# slang is to accept what other tools do. A byte that is no UTF-8 can hide a comment's end from it.
OPTIONS = """slang --single-unit --compat all --timescale 1ns/1ps --ignore-unknown-modules
    --disable-instance-caching --threads 1 -Wnone -Winvalid-source-encoding
    --error-limit 5 --diag-hierarchy never"""


def main(task: str, *arguments: str) -> int:
    driver = Driver()
    driver.addStandardArgs()
    command = shlex.join([*OPTIONS.split(), *arguments])
    if not (
        driver.parseCommandLine(command) and driver.processOptions() and driver.parseAllSources()
    ):
        return 1
    compilation = driver.createCompilation()
    driver.reportCompilation(compilation, True)
    if not driver.reportDiagnostics(True):
        return 1
    top = compilation.getRoot().topInstances[0]
    if task == "trace":
        json.dump(trace(top), sys.stdout)
        return 0
    sources = Sources(driver)
    flow = Flow(top)
    hierarchy = Hierarchy(top, compilation, sources, flow)
    json.dump(hierarchy.json() | sources.json(flow.data_files), sys.stdout)
    return 0


sys.exit(main(*sys.argv[1:]))
