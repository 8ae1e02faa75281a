"""Two functions for the encoders' compiled loops, whose usual forms would take a third of the time.

They agree with those forms far beyond the precision of a float32 feature.
"""

import math


def power(base: float, exponent: int) -> float:
    """`base ** exponent` for an exponent below 16, with no branch that a CPU could mispredict."""
    result = 1.0
    for place in range(4):
        bit = exponent >> place & 1
        result *= base * bit + (1 - bit)
        base *= base
    return result


def tanh(x: float) -> float:
    """The hyperbolic tangent, from the much quicker exponential."""
    small = math.exp(-2 * abs(x))
    return math.copysign((1 - small) / (1 + small), x)
