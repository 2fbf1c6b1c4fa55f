"""The `acyclic_siblings` contract compares only siblings, so it misses a cycle through a package's own `__init__`."""

import grimp


def test_no_module_imports_itself_through_others():
    graph = grimp.build_graph("loopboard.core", "loopboard.tui", cache_dir=None)
    cycles = [
        " -> ".join((module, *way_back))
        for module in sorted(graph.modules)
        for imported in graph.find_modules_directly_imported_by(module)
        if (way_back := graph.find_shortest_chain(imported, module))
    ]
    assert cycles == []
