"""The modules of the package import each other in one direction only."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from support.archive import CHECKOUT

SOURCE = CHECKOUT / "src"


def imported_by(path):
    """Imports inside functions count too."""
    package = ".".join(path.relative_to(SOURCE).parent.parts)
    return {
        resolve_name("." * node.level + node.module, package)
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module
    }


def test_no_modules_import_each_other():
    graph = {
        ".".join(path.relative_to(SOURCE).with_suffix("").parts): imported_by(path)
        for path in SOURCE.glob("geotweets/**/*.py")
    }
    order = list(TopologicalSorter(graph).static_order())  # It raises at a circle, and names it.
    assert order.index("geotweets.database") < order.index("geotweets.notebook")
