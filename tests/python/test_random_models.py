"""Random models against the same statements run by Python, whose complex step gives the gradient."""

import cmath
import math
import os
import random

import numpy as np
import pytest
import variate

ROWS = 41
STEP = 1e-150
SCALARS = ["s0", "s1", "s2"]
ARRAYS = {"few": 3, "many": ROWS}
DATA = {"y": [math.sin(i * i) + 1.5 for i in range(ROWS)], "g": [i * 7 % 3 for i in range(ROWS)]}
HEAD = f"""input double y[]; input int g[]; unknown double x[3]; output double shown;
double s0 = x[0], s1 = 1, s2 = 0, few[3], many[{ROWS}];
"""


class Writer:
    """Expressions read the same in both languages. A statement is a pair: C, and Python's lines."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.counters = []

    def index(self, size):
        choices = [str(self.random.randrange(size))]
        for name in self.counters:
            choices += [f"{name} % {size}"] * 3 + [f"g[{name}]", f"({name} + {size - 1}) % {size}"]
        return self.random.choice(choices)

    def place(self):
        name = self.random.choice([*SCALARS, *ARRAYS])
        return f"{name}[{self.index(ARRAYS[name])}]" if name in ARRAYS else name

    def value(self, depth=2):
        kind = self.random.randrange(12) if depth else self.random.randrange(4)
        if kind < 4:
            given = [f"x[{self.index(3)}]", f"y[{self.index(ROWS)}]", self.place(), self.place()]
            return given[kind]
        forms = ["({} + {})", "({} - 0.5 * {})", "(0.5 * {} * {})", "sin({})", "log(2 + sin({}))"]
        forms += ["({} / (2 + sin({})))", "sin({} * 0.7)", "root({})"]
        form = forms[kind - 4] if kind < 11 or self.random.random() < 0.3 else forms[0]
        return form.format(self.value(depth - 1), self.value(depth - 1))

    def condition(self):
        tests = [f"above({self.value(1)}, {self.random.random():.5f})"]
        return self.random.choice(tests + [f"g[{name}] == 1" for name in self.counters])

    def block(self, depth, most=3):
        parts = [self.statement(depth) for _ in range(self.random.randint(1, most))]
        return " ".join(c for c, _ in parts), [f" {line}" for _, lines in parts for line in lines]

    def loop(self, depth):
        name = f"i{len(self.counters)}"
        count = self.random.choice(
            ["2", "3", "g[4]", "g[0]"] + [str(ROWS)] * (4 - 3 * len(self.counters))
        )
        self.counters.append(name)
        c, python = self.block(depth - 1)
        if self.random.random() < 0.1:
            test, jump = self.condition(), self.random.choice(["break", "continue"])
            c, python = f"if ({test}) {jump}; {c}", [f" if {test}: {jump}", *python]
        self.counters.pop()
        head = f"for (int {name} = 0; {name} < {count}; ++{name})"
        return f"{head} {{ {c} }}", [f"for {name} in range({count}):", *python]

    def statement(self, depth):
        kind = self.random.randrange(10 if depth else 6)
        if kind in (6, 7):
            return self.loop(depth)
        if kind > 7:
            test, yes, no = self.condition(), self.block(depth - 1), self.block(depth - 1, 1)
            lines = [f"if {test}:", *yes[1], "else:", *no[1]]
            return f"if ({test}) {{ {yes[0]} }} else {{ {no[0]} }}", lines
        start = ["target +=", "target +=", "shown =", "{} +=", "{} =", "{} ="][kind]
        line = f"{start.format(self.place())} {self.value()}"
        return f"{line};", [line]


def by_python(lines, point):
    """Return the density and its gradient."""
    code = compile("\n".join(["if True:", *lines]), "model", "exec")
    totals = []
    for stepped in np.eye(3):
        x = [complex(each) for each in point + 1j * STEP * stepped]
        names = {"x": x, "s0": x[0], "s1": 1, "s2": 0, "target": 0j, **DATA}
        names |= {name: [0] * size for name, size in ARRAYS.items()}
        names |= {"sin": cmath.sin, "log": cmath.log, "above": lambda a, b: a.real > b}
        names["root"] = lambda a: cmath.sqrt(a - 0.61) if a.real > 0.61 else complex(math.nan)
        exec(code, names)  # noqa: S102
        totals.append(names["target"])
    return totals[0].real, np.imag(totals) / STEP


@pytest.mark.parametrize("hundred", range(int(os.environ.get("VARIATE_TEST_HUNDREDS", "3"))))
def test_densities_and_gradients_are_those_of_python(client, hundred):
    helpers = "double root(double a) { return sqrt(a - 0.61); }\n"
    helpers += "bool above(double a, double b) { return a > b; }\n"
    compared = 0
    for seed in range(100 * hundred, 100 * hundred + 100):
        c, python = Writer(seed).block(3, most=6)
        point = np.random.default_rng(seed).uniform(-1, 2, 3)
        try:
            density, gradient = by_python(python, point)
        except (OverflowError, ValueError):
            continue
        # A chaotic recurrence magnifies rounding.
        if not (abs(density) < 1e6 and np.abs(gradient).max() < 1e6):
            continue
        model = variate.Model(helpers + HEAD + c, DATA)
        found, slopes = client.log_density(model, point, gradient=True)
        assert (client.log_density(model, point), found) == pytest.approx(
            (density, density), abs=1e-6
        ), c
        assert slopes == pytest.approx(gradient, rel=1e-5, abs=1e-6), c
        compared += 1
    assert compared > 60
