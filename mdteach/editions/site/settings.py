"""What Sphinx and its theme are told."""

from html import escape
from typing import Any

# Sphinx keeps most of what it makes, and would spend a quarter of its time looking for garbage.
RARE_GC = "import gc; gc.set_threshold(200_000)"
SETTINGS: dict[str, Any] = {
    "extensions": [
        "myst_nb",
        "sphinx.ext.autodoc",
        "sphinx.ext.githubpages",
        "sphinx.ext.napoleon",
    ],
    # Jupyter allows any order of headings, and a course may hold pages that no menu lists.
    "suppress_warnings": ["myst.header", "toc.not_included"],
    "nb_execution_mode": "off",
    "nb_code_prompt_show": "Show the code",
    "nb_code_prompt_hide": "Hide the code",
    "myst_enable_extensions": ["amsmath", "colon_fence", "dollarmath"],
    "myst_dmath_double_inline": True,
    "myst_heading_anchors": 3,
    "default_role": "literal",
    "add_module_names": False,
    "autodoc_typehints": "none",
    "napoleon_use_ivar": True,
    "toc_object_entries_show_parents": "hide",
    "html_theme": "sphinx_book_theme",
    "html_static_path": ["_static"],
    "html_css_files": ["site.css"],
    "html_js_files": ["site.js"],
    "templates_path": ["_templates"],
    "html_use_index": False,
    "html_copy_source": False,
    "html_context": {"default_mode": "auto"},
}
THEME = {
    # Unless it is told to be empty, the parent theme adds a bar with a second search box and
    # with two hidden menu buttons, which get the handlers of the two that are shown.
    "navbar_persistent": [],
    "collapse_navbar": True,  # it looks the same, and takes far less time to make
    "search_bar_text": "Search the course",
    "use_download_button": False,
    "use_fullscreen_button": False,
    "footer_content_items": [],
}


def conf_py(title: str, more: dict[str, Any]) -> bytes:
    """The file that Sphinx reads its settings from."""
    theme = THEME | {"logo": {"text": escape(title)}}  # which the theme takes as HTML
    settings = SETTINGS | more | {"html_title": title, "html_theme_options": theme}
    return "\n".join([RARE_GC, *(f"{k} = {v!r}" for k, v in settings.items())]).encode()
