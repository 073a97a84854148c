"""Sphinx's settings."""

import re
from typing import Any

from docutils import nodes
from math_core import LatexToMathML

import hpso_core
from hpso_core.apps.home import CREDIT

project, release = "hpso-core", hpso_core.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
nb_execution_mode = "off"  # lessons.py has run them
nb_code_prompt_show, nb_code_prompt_hide = "Show the code", "Hide the code"

default_role = "code"
add_module_names = False
autodoc_member_order = "bysource"
autodoc_default_options = {"exclude-members": "set_fit_request, set_score_request"}  # scikit-learn's own
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
napoleon_use_ivar = True
_headings = re.findall(r"Options of .*", f"{hpso_core.fit.__doc__}{hpso_core.SpeakerID.__doc__}")
napoleon_custom_sections = [(heading, "params_style") for heading in _headings]

html_theme, html_theme_path = "theme", ["."]
html_title = project
html_context = {"credit": CREDIT}
html_copy_source = html_use_index = html_domain_indices = False
html_show_search_summary = False  # a page opened from a file may not fetch others
html_math_renderer = "mathml"
pygments_style = "default"


def _mathml(writer: Any, node: nodes.Element) -> None:
    """Browsers set MathML themselves, so equations need no script and no font of ours."""
    is_block = isinstance(node, nodes.math_block)
    math = LatexToMathML().convert_with_local_state(node.astext(), displaystyle=is_block)
    writer.body.append(f'<div class="math">{math}</div>' if is_block else math)
    raise nodes.SkipNode


def setup(app: Any) -> None:
    app.add_html_math_renderer("mathml", (_mathml, None), (_mathml, None))
