"""Writes conditionals and loops as TensorFlow 1 lowers them to dataflow."""

import numpy as np
import opnum as xp
from flat_graph_writer import ExpressionWriter


class FlowWriter(ExpressionWriter):
    def __init__(self, marks_invariants=True):
        super().__init__()
        self._marks_invariants = marks_invariants
        self._frames = 0

    def scalar(self, name, dtype="int32"):
        return self.placeholder(name, dtype, [])

    def less(self, x, y):
        return self.op("less", x, y, dtype="bool")

    def switch(self, value, predicate):
        """The value if false, and the value if true."""
        value = self.value(value)
        return self.op("switch", value, predicate, dtype=[self.dtypes[value]] * 2)

    def cond(self, predicate, values, if_true, if_false):
        on_false, on_true = zip(*(self.switch(each, predicate) for each in values), strict=True)
        return self.op("merge", if_false(*on_false), if_true(*on_true))

    def loop(self, initial, condition, body, invariants=()):
        """Both functions take the variables and then the invariants. Gives the final values."""
        self._frames += 1
        number, frame = self._frames, f"frame_{self._frames}"

        def enter(value, is_constant):
            properties = {"frameName": frame}
            if self._marks_invariants:
                properties["isConstant"] = is_constant
            return self.op(
                "enter", value, integers=[number], strings=[frame], properties=properties
            )

        fixed = [enter(each, True) for each in invariants]
        carried = [f"{frame}/next_{index}" for index in range(len(initial))]
        merged = [
            self.op("merge", enter(each, False), name)
            for each, name in zip(initial, carried, strict=True)
        ]
        goes_on = self.op("loop_cond", condition(*merged, *fixed))
        leaving, staying = zip(*(self.switch(each, goes_on) for each in merged), strict=True)
        updated = body(*(self.op("identity", each) for each in staying), *fixed)
        for name, value in zip(carried, updated, strict=True):
            self.op("next_iteration", value, name=name)
        return [self.op("exit", each) for each in leaving]

    def repeat(self, count, initial, body, invariants=()):
        """A counted loop. `body` takes the index first, and gives the variables without it."""
        return self.loop(
            [0, *initial],
            lambda index, *rest: self.less(index, rest[-1]),
            lambda index, *rest: [self.op("add", index, 1), *body(index, *rest[:-1])],
            [*invariants, count],
        )[1:]

    def runner(self, optimize):
        """A function from an output's name and the inputs to its value, on one loaded graph."""
        loaded = xp.Graph.load(self.to_bytes())

        def run(output, max_iterations=None, **inputs):
            feeds = {name: np.asarray(value, self.dtypes[name]) for name, value in inputs.items()}
            results = loaded.run(feeds, [output], optimize=optimize, max_iterations=max_iterations)
            return np.asarray(results[output])

        return run


def endless_loop():
    g = FlowWriter()
    g.loop([0], lambda i: g.less(i, 1), lambda i: [g.op("multiply", i, 2)])
    return g.to_bytes()
