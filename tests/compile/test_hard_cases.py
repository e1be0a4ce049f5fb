"""Programs aimed at the rules that put results in place, with NumPy's values."""

import numpy as np
import pytest

from tests.compile.running import CASES, Instance, compile_vmvx, mostly_thorough, on_host

LARGE, DYNAMIC, SMALL, COUNT, FLAG = "large", "dynamic", "small", "count", "flag"
_SHAPES = {LARGE: 2048, DYNAMIC: 1200, SMALL: 4, COUNT: (), "eight": 8, "matrix": (128, 128)}


def takes(*kinds, named=None):
    """The kinds of a function's arguments, and for each that is named storage, its result."""

    def mark(function):
        function.kinds, function.named = kinds, named or {}
        return function

    return mark


class OneValueStoredTwice:
    @takes(LARGE, LARGE, named={0: 0, 1: 1})
    def main(self, a, b):
        return a - b, a - b


class ChangedAfterDelivery:
    @takes(SMALL, SMALL, named={1: 0})
    def main(self, a, _):
        changed = a * a
        changed[1:3] = 70, 80
        return a * a, changed + a


class NamedStorageFromPartOrChoice:
    @takes("eight", SMALL, named={1: 0})
    def prefix(self, a, _):
        return [(a * a)[:4]]

    @takes(SMALL, FLAG, SMALL, named={2: 0})
    def chosen(self, a, flag, _):
        return [a * a if flag else a + a]


class PendingReadOfGlobal:
    @takes("matrix")
    def set(self, x):
        self.b = x + x
        return []

    @takes()
    def snapshot(self):
        self.a = self.b @ self.b @ self.b
        return []

    @takes()
    def poke(self):
        self.b = self.b + 100
        return []

    @takes()
    def get(self):
        return -self.a, -self.b


class CallsThatStay:
    @takes(LARGE, LARGE)
    def twice(self, a, b):
        return 4 * b, -2 * b

    @takes(LARGE, LARGE, FLAG, named={1: 0})
    def picks(self, a, b, flag):
        first = b if flag else a * a + b
        second = a * a if flag else first + a * a
        return second + first, first


class StateAndNamedStorage:
    state = np.full(2048, 3, np.int32)

    @takes(LARGE, LARGE, COUNT, named={1: 0})
    def cfloop(self, a, b, count):
        for _ in range(count):
            b, a = b + a, b
        return b, a

    @takes(LARGE, FLAG)
    def early(self, a, flag):
        if not flag:
            return [self.state + a]
        self.state = self.state + a
        return [a]

    @takes(LARGE)
    def inloop(self, a):
        first = previous = self.state
        for _ in range(3):
            self.state, previous = (self.state + a) ^ previous, self.state
        return [previous - first]

    @takes(LARGE, named={0: 0})
    def out_and_state(self, a):
        old, self.state = self.state, a
        return [old]

    @takes(LARGE, named={0: 0})
    def both(self, a):
        self.state = self.state + a
        return [self.state]


class DynamicSizes:
    log = np.ones(2, np.int32)

    @takes(DYNAMIC)
    def append(self, a):
        old, self.log = self.log, np.concatenate([2 * self.log, a * a])
        return [old]

    @takes(DYNAMIC, COUNT)
    def grow(self, a, count):
        grown = a
        for _ in range(count):
            grown = np.concatenate([a * a, 2 * grown])
        return [grown]

    @takes(DYNAMIC, COUNT)
    def shrink(self, a, count):
        return [np.diff(a, int(count))]

    @takes(LARGE, SMALL, COUNT, COUNT)
    def paste(self, a, b, target, source):
        whole, part = 2 * a, 2 * a[source : source + 4]
        whole[target : target + 8] = np.concatenate([part - b, b * part])
        return [whole]

    @takes(DYNAMIC, DYNAMIC, named={1: 0})
    def into(self, a, b):
        return [(((b + a) * b + a) * b + a) * b]


MODELS = {
    "calls_that_stay": CallsThatStay,
    "changed_after_delivery": ChangedAfterDelivery,
    "dynamic_sizes": DynamicSizes,
    "named_storage_from_part_or_choice": NamedStorageFromPartOrChoice,
    "one_value_stored_twice": OneValueStoredTwice,
    "pending_read_of_global": PendingReadOfGlobal,
    "state_and_named_storage": StateAndNamedStorage,
}


def argument(kind, rng, turn):
    if kind == FLAG:
        return np.array(turn % 2 == 0)
    return rng.integers(0, 5, _SHAPES[kind]).astype(np.float32 if kind == "matrix" else np.int32)


@pytest.mark.parametrize("name", mostly_thorough(MODELS, ["one_value_stored_twice"]))
def test_results_and_arguments_are_right_after_all_calls(name):
    """Nothing is read before the end, so a later call that spoils an earlier result is seen."""
    instance = Instance(compile_vmvx(CASES / "hard" / f"{name}.mlir").vmfb, "local-task")
    model, rng, calls = MODELS[name](), np.random.default_rng(0), []
    functions = {key: it for key, it in vars(MODELS[name]).items() if hasattr(it, "kinds")}
    for turn in range(3):
        for key, function in functions.items():
            inputs = [argument(kind, rng, turn) for kind in function.kinds]
            results = function(model, *inputs)
            buffers = [instance.to_device(each) for each in inputs]
            returned = [it for it in instance.call(key, *buffers) if it is not None]
            for position, result in function.named.items():
                inputs[position] = results[result]
            calls.append((f"@{key}, turn {turn}", [*returned, *buffers], [*results, *inputs]))
    for call, found, expected in calls:
        for each, right in zip(on_host(found), expected, strict=True):
            np.testing.assert_array_equal(each, right, err_msg=call)
