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

# What synthesis tools accept, and a simulator's or a linter's concerns.
OPTIONS = """slang --single-unit --compat all --timescale 1ns/1ps --ignore-unknown-modules -DSYNTHESIS
    --disable-instance-caching --threads 1 -Wnone --error-limit 5 --diag-hierarchy never
    --translate-off-format synthesis,translate_off,translate_on
    --translate-off-format synopsys,translate_off,translate_on
    --translate-off-format pragma,translate_off,translate_on"""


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
