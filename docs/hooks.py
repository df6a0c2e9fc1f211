"""The manual links to examples and presets outside its folder. The site gets a copy of each, under `files`."""

import re
from pathlib import Path

from mkdocs.structure.files import File

_ROOT = Path(__file__).parents[1]
_OUTSIDE = re.compile(r"\]\(\.\./([^)#]+)")


def on_files(files, config):
    named = {name for page in files.documentation_pages() for name in _OUTSIDE.findall(page.content_string)}
    for name in sorted(named):
        if (_ROOT / name).is_file():  # the build names any other as a broken link
            files.append(File.generated(config, f"files/{name}", abs_src_path=str(_ROOT / name)))
    return files


def on_page_markdown(markdown, **_):
    return _OUTSIDE.sub(r"](files/\1", markdown)
