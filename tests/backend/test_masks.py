"""`vector.mask` leaves alone the lanes that are off."""

import numpy as np

from tests.backend.running import results

ON = np.array([True, False, True])


def test_an_outer_product_keeps_the_accumulator():
    text = """func.func @main(%x: vector<3xf32>, %y: f32, %on: vector<3xi1>) -> vector<3xf32> {
      %r = vector.mask %on { vector.outerproduct %x, %y, %x : vector<3xf32>, f32
      } : vector<3xi1> -> vector<3xf32>
      return %r : vector<3xf32>
    }"""
    assert results(text, np.float32([1, 2, 3]), 10.0, ON) == [[11, 2, 33]]
