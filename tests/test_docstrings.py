"""Every public name explains itself, with an example that works."""

import doctest
import inspect

import pytest

import causalda_core as cda


@pytest.mark.parametrize("name", cda.__all__)
@pytest.mark.slow
def test_a_public_name_has_an_example_that_works(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(getattr(cda, name), name, globs={}):
        runner.run(example)
    assert runner.tries > 0 and runner.failures == 0


@pytest.mark.parametrize("name", [name for name in cda.__all__ if inspect.isfunction(getattr(cda, name))])
def test_a_public_function_describes_each_argument_and_its_result(name):
    function = getattr(cda, name)
    arguments, _, rest = inspect.getdoc(function).partition("Args:")[2].partition("Returns:")
    assert rest and [name for name in inspect.signature(function).parameters if name not in arguments] == []
