"""What `lint-imports` cannot see: it compares siblings, and a package's own file is no sibling."""

import grimp
import networkx as nx


def test_no_module_imports_itself_through_others():
    package = grimp.build_graph("gametools", cache_dir=None)
    graph = nx.DiGraph({m: package.find_modules_directly_imported_by(m) for m in package.modules})
    # Some methods import what they need when they are called, as pyproject.toml allows.
    for module in "analysis.latex", "studies.meta.sampled_game":
        graph.remove_edge("gametools.games.game", f"gametools.{module}")
    for module in "analysis.judged", "analysis.parts", "simulation.play.team":
        graph.remove_edge("gametools.simulation.run", f"gametools.{module}")
    assert [circle for circle in nx.strongly_connected_components(graph) if len(circle) > 1] == []
