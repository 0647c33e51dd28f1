"""The site that `make docs` builds: the manual's pages, and a reference from the docstrings."""

from importlib import metadata

project, release = "corrgan", metadata.version("corrgan")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_show_copyright, html_copy_source = "furo", False, False

# The pages stay where they are, so that their links work in the repository too.
root_doc = "docs/index"
include_patterns = ["*.md", "docs/*", "checkpoints/*.md", "data/*.md"]
myst_heading_anchors = 4

default_role = "code"
autodoc_default_options = {"members": True}
autodoc_member_order, autodoc_typehints = "bysource", "none"
napoleon_use_ivar = True
