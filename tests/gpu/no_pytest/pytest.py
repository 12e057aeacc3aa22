"""As much of pytest as the GPU tests use, for a machine that lacks it and has no network: `python3 -m pytest FILE...`.

Fixtures last for one test, whatever their scope."""

import collections
import contextlib
import importlib
import inspect
import itertools
import pathlib
import sys
import tempfile
import traceback
import types


class Skipped(BaseException):
    pass


def skip(reason):
    raise Skipped(reason)


def fail(reason):
    raise AssertionError(reason)


def register_assert_rewrite(*modules):
    """A failure shows its local variables instead."""


def fixture(function=None, *, params=None, autouse=False, **ignored):
    def declare(maker):
        maker.fixture = types.SimpleNamespace(params=params, autouse=autouse)
        return maker

    return declare(function) if function else declare


class mark:
    @staticmethod
    def parametrize(names, values, **ignored):
        names = names.replace(",", " ").split() if isinstance(names, str) else names
        cases = [dict(zip(names, value if len(names) > 1 else [value])) for value in values]

        def declare(test):
            test.cases = [{**old, **new} for old in getattr(test, "cases", [{}]) for new in cases]
            return test

        return declare

    @staticmethod
    def skipif(condition, reason):
        def declare(test):
            if condition:
                test.skipped = reason
            return test

        return declare


class approx:
    def __init__(self, expected, rel=None, abs=None):
        self.expected, self.rel, self.abs = expected, 1e-6 if rel is None and abs is None else rel, abs

    def __eq__(self, actual):
        expected = self.expected
        if isinstance(expected, dict):
            return expected.keys() == actual.keys() and self.each(expected.values(), map(actual.get, expected))
        if isinstance(expected, (list, tuple)):
            return len(expected) == len(actual) and self.each(expected, actual)
        return abs(actual - expected) <= max((self.rel or 0) * abs(expected), self.abs or 1e-12)

    def each(self, expected, actual):
        return all(approx(one, self.rel, self.abs) == other for one, other in zip(expected, actual))


def arguments_of(function):
    return list(inspect.signature(function).parameters)


def cases_of(test, fixtures):
    """Each is the test's own parameters, and the parameter of each fixture that has some."""
    used = [name for name, maker in fixtures.items() if maker.fixture.autouse] + arguments_of(test)
    for name in used:
        used += [needed for needed in arguments_of(fixtures[name]) if needed not in used] if name in fixtures else []
    varied = [name for name in used if name in fixtures and fixtures[name].fixture.params]
    for case, *params in itertools.product(getattr(test, "cases", [{}]),
                                           *(fixtures[name].fixture.params for name in varied)):
        yield case, dict(zip(varied, params))


def run_case(test, case, params, fixtures, options):
    def value_of(name, user):
        if name == "request":
            config = types.SimpleNamespace(getoption=lambda option: options.get(option, ""))
            return types.SimpleNamespace(config=config, param=params.get(user))
        if name not in values:
            maker = fixtures[name]
            given = [value_of(needed, name) for needed in arguments_of(maker)]
            yields = inspect.isgeneratorfunction(maker)
            values[name] = stack.enter_context(contextlib.contextmanager(maker)(*given)) if yields else maker(*given)
        return values[name]

    with contextlib.ExitStack() as stack:
        values = {"tmp_path": pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory())), **case}
        try:
            if hasattr(test, "skipped"):
                skip(test.skipped)
            for name in [name for name, maker in fixtures.items() if maker.fixture.autouse]:
                value_of(name, None)
            test(*(value_of(name, None) for name in arguments_of(test)))
        except Skipped as reason:
            return "skipped", f": {reason}"
        except Exception as error:
            trace = traceback.TracebackException(type(error), error, error.__traceback__.tb_next, capture_locals=True)
            return "failed", "\n" + "".join(trace.format())
    return "passed", ""


def main(arguments):
    options = dict(argument.split("=", 1) for argument in arguments if argument.startswith("--") and "=" in argument)
    outcomes = collections.Counter()
    for file in (argument for argument in arguments if argument.endswith(".py")):
        module = importlib.import_module(file.removesuffix(".py"))
        names = {**vars(importlib.import_module("conftest")), **vars(module)}
        fixtures = {name: value for name, value in names.items() if callable(value) and hasattr(value, "fixture")}
        for name, test in vars(module).items():
            for case, params in cases_of(test, fixtures) if name.startswith("test_") and callable(test) else []:
                outcome, detail = run_case(test, case, params, fixtures, options)
                outcomes[outcome] += 1
                print(f"{file} {name}{[*case.values(), *params.values()] or ''} {outcome}{detail}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items())) or "no tests were found")
    return 1 if outcomes["failed"] or not outcomes else 0


if __name__ == "__main__":
    # By its name, so that the tests and the runner share one Skipped.
    sys.exit(importlib.import_module("pytest").main(sys.argv[1:]))
