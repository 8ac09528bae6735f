import re

import click
import pytest
from click.testing import CliRunner

from quantize.cli.headings import SHARED, HeadedCommand
from quantize.cli.main import main

HEADED = [verb for verb, command in main.commands.items() if isinstance(command, HeadedCommand)]


def names_of(verb):
    options = [each for each in main.commands[verb].params if isinstance(each, click.Option)]
    return [max(option.opts, key=len) for option in options] + ["--help"]


def blocks_of(verb):
    """The options under each heading of the help."""
    text = CliRunner().invoke(main, [verb, "--help"]).output
    blocks = re.split(r"^\S.*:$", text, flags=re.M)[1:]
    return [re.findall(r"^  (?:-\w, )?(--?[\w-]+)", block, re.M) for block in blocks]


@pytest.mark.parametrize("verb", ["segment", "compress", "classify", "change", "cluster"])
def test_help_lists_each_option_once_in_short_blocks_with_the_common_ones_first(verb):
    blocks = blocks_of(verb)
    assert sorted(name for block in blocks for name in block) == sorted(names_of(verb))
    assert max(map(len, blocks)) <= 12
    assert {"-k", "--output"} <= set(blocks[0])


def test_headings_name_only_options_that_exist():
    for verb in HEADED:
        assert set(" ".join(main.commands[verb].headings.values()).split()) <= set(names_of(verb))
    known = {name for verb in HEADED for name in names_of(verb)}
    assert set(" ".join(SHARED.values()).split()) <= known
