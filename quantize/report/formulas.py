"""Formulas in a few of TeX's signs, as MathML for a page and as an equation for Word.

There are {groups}, x_i, x^2, \\frac{a}{b}, \\sum{from}{to}{terms} and \\sumover{set}{terms}.
"""

import re
from html import escape

TOKEN = re.compile(r"\\[a-z]+|[A-Za-z]{2,}|[0-9.]+|\S")
ARGUMENTS = {"\\frac": 2, "\\sum": 3, "\\sumover": 2}
Markup = dict[str, str]
MATHML = {
    "formula": '<math display="block">{}</math>',
    "group": "<mrow>{}</mrow>",
    "letter": "<mi>{}</mi>",
    "word": '<mi mathvariant="normal" style="margin:0 .1em">{}</mi>',
    "number": "<mn>{}</mn>",
    "sign": "<mo>{}</mo>",
    "fence": '<mo stretchy="false" lspace="0" rspace="0">{}</mo>',
    "_": "<msub>{}{}</msub>",
    "^": "<msup>{}{}</msup>",
    "\\frac": "<mfrac>{}{}</mfrac>",
    "\\sum": "<mrow><munderover><mo>∑</mo>{}{}</munderover>{}</mrow>",
    "\\sumover": "<mrow><munder><mo>∑</mo>{}</munder>{}</mrow>",
}
_UPRIGHT = "<m:r><m:rPr><m:nor/></m:rPr><m:t>{}</m:t></m:r>"
OFFICE_MATH = {
    "formula": '<m:oMathPara xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math">'
    "<m:oMath>{}</m:oMath></m:oMathPara>",
    "group": "{}",
    **dict.fromkeys(["letter", "number", "sign"], "<m:r><m:t>{}</m:t></m:r>"),
    **dict.fromkeys(["word", "fence"], _UPRIGHT),
    "_": "<m:sSub><m:e>{}</m:e><m:sub>{}</m:sub></m:sSub>",
    "^": "<m:sSup><m:e>{}</m:e><m:sup>{}</m:sup></m:sSup>",
    "\\frac": "<m:f><m:num>{}</m:num><m:den>{}</m:den></m:f>",
    "\\sum": '<m:nary><m:naryPr><m:chr m:val="∑"/><m:limLoc m:val="undOvr"/></m:naryPr>'
    "<m:sub>{}</m:sub><m:sup>{}</m:sup><m:e>{}</m:e></m:nary>",
    "\\sumover": '<m:nary><m:naryPr><m:chr m:val="∑"/><m:limLoc m:val="undOvr"/>'
    '<m:supHide m:val="1"/></m:naryPr><m:sub>{}</m:sub><m:sup/><m:e>{}</m:e></m:nary>',
}


def typeset(formula: str, markup: Markup) -> str:
    tokens = TOKEN.findall(formula)[::-1]

    def terms() -> str:
        """As far as the end of the group."""
        done: list[str] = []
        while tokens and (token := tokens.pop()) != "}":
            is_script = token in "_^"
            done.append(
                markup[token].format(done.pop(), term(tokens.pop())) if is_script else term(token)
            )
        return "".join(done)

    def term(token: str) -> str:
        if token == "{":
            return markup["group"].format(terms())
        if token in ARGUMENTS:
            return markup[token].format(*(term(tokens.pop()) for _ in range(ARGUMENTS[token])))
        return markup[_kind(token)].format(escape(token))

    return markup["formula"].format(terms())


def _kind(token: str) -> str:
    if token.isalpha():
        return "letter" if len(token) == 1 else "word"
    return "number" if token[0].isdigit() else "fence" if token in "()|‖" else "sign"
