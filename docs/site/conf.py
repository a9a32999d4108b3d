"""The settings of the manual's site, which `make docs` builds with Sphinx."""

import sys
from pathlib import Path

import gametools

sys.path.insert(0, str(Path(__file__).parent))

project = html_title = "gametools"
release = gametools.__version__
root_doc = "index"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "navigation", "reference"]

myst_heading_anchors = 4  # The anchors that GitHub gives.
smartquotes = False  # They would turn --seed into a dash.
highlight_language = "text"

default_role = "literal"  # Docstrings quote code as Markdown does.
add_module_names = False
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
napoleon_use_ivar = True

html_theme = "furo"
html_copy_source = html_show_copyright = html_use_index = False
html_show_search_summary = False  # A page that is opened as a file cannot fetch the others.
html_static_path = ["style.css"]
html_css_files = ["style.css"]
