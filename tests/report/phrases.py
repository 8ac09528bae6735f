"""Find the phrases that the source asks `Words` for, or makes with `phrase`."""

import ast
import re
from pathlib import Path

import quantize

PACKAGE = Path(quantize.__file__).parent


def literal_phrases():
    pages = [*PACKAGE.glob("**/*.html"), *PACKAGE.glob("**/*.jinja")]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    found = [match[2] for match in re.finditer(r"""words\((["'])(.+?)\1""", text)]
    for path in sorted(PACKAGE.glob("**/*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and re.search(
                r"(words|words\.each|^self|^phrase)$", ast.unparse(node.func)
            ):
                found += [arg.value for arg in node.args if isinstance(arg, ast.Constant)]
    return list(dict.fromkeys(found))
