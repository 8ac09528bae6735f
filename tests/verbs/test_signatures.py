"""The library shows every option of the commands, and documents each public name."""

import inspect
import re
from typing import Any, Unpack, get_args, get_origin

import pytest

import quantize
from quantize import labs
from quantize.cli.main import main

# These say how to print, or which function to call.
COMMAND_ONLY = {"as_json", "quiet", "tiles"}
PUBLIC = {name: getattr(quantize, name) for name in quantize.__all__}
PUBLIC |= {"labs.run": labs.run, "labs.load": labs.load}
FUNCTIONS = [name for name, each in PUBLIC.items() if inspect.isfunction(each)]
CLASSES = [
    name
    for name, each in PUBLIC.items()
    if inspect.isclass(each) and not issubclass(each, Exception)
]


def keywords(function):
    """The names that a function takes, with the keys of an unpacked TypedDict."""
    names = set()
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is not parameter.VAR_KEYWORD:
            names.add(name)
            continue
        hint = parameter.annotation
        if isinstance(hint, str):
            hint = eval(hint, function.__globals__)
        assert get_origin(hint) is Unpack, f"{function.__qualname__} hides its options in **{name}"
        [options] = get_args(hint)
        names |= options.__required_keys__ | options.__optional_keys__
    return names


def options_of(verb):
    return {parameter.name for parameter in main.commands[verb].params} - COMMAND_ONLY


def sections(documented):
    return set(re.findall(r"^(\w[\w ]*)\n-{3,}$", inspect.cleandoc(documented.__doc__), re.M))


@pytest.mark.parametrize("verb", [verb for verb in main.commands if verb != "compile"])
def test_every_option_of_a_command_is_a_keyword_of_its_function(verb):
    assert options_of(verb) - keywords(PUBLIC[f"{verb}_files"]) == set()


def test_tiles_take_every_option_but_the_views_of_one_map():
    # Its first parameter was released as `tiles`.
    missing = options_of("classify") - {"inputs"} - keywords(quantize.classify_tiles)
    assert missing == {"repaint", "polygons", "preview"}


@pytest.mark.parametrize("verb", main.commands)
def test_a_keyword_is_spelled_as_its_option(verb):
    renamed = {"--format": "file_format", "--scheduler": "client", "--json": "as_json"}
    for parameter in main.commands[verb].params:
        flag = max(parameter.opts, key=len)
        assert parameter.name == renamed.get(flag, flag.lstrip("-").replace("-", "_"))


def test_untyped_options_are_noticed():
    def hiding(**options: Any): ...

    with pytest.raises(AssertionError, match="hides its options"):
        keywords(hiding)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_no_function_hides_its_options(name):
    assert keywords(PUBLIC[name])


@pytest.mark.parametrize("name", CLASSES)
def test_no_method_hides_its_options(name):
    for method_name, method in inspect.getmembers(PUBLIC[name], inspect.isfunction):
        is_public = method_name == "__init__" or not method_name.startswith("_")
        if is_public and method.__module__.startswith("quantize."):  # Not scikit-learn's.
            keywords(method)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_its_parameters_and_result_with_an_example(name):
    assert sections(PUBLIC[name]) >= {"Parameters", "Returns", "Examples"}
    assert ">>> " in PUBLIC[name].__doc__


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_documents_its_attributes_with_an_example(name):
    found = sections(PUBLIC[name])
    assert found & {"Attributes", "Parameters"}
    assert "Examples" in found
    assert ">>> " in PUBLIC[name].__doc__
