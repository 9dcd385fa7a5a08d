# `@ytt:math`. Floats are compared as text.

load("checks.star", "eq", "fails")
load("@ytt:math", "math")

eq([math.ceil(1.2), math.floor(-1.2), math.ceil(3)], [2, -2, 3])
eq(str([math.round(2.5), math.round(-2.5), math.fabs(-1), math.copysign(2, -1), math.mod(7, -3), math.remainder(7, 4)]), "[3, -3, 1, -2, 1, -1]")
eq(str([math.pow(2, 10), math.sqrt(16), math.hypot(3, 4), math.exp(0), math.log(1), math.log(8, 2), math.gamma(5)]), "[1024, 4, 5, 1, 0, 3, 24]")
eq(str([math.sin(0), math.cos(0), math.tan(0), math.asin(0), math.acos(1), math.atan(0), math.atan2(0, 1)]), "[0, 1, 0, 0, 0, 0, 0]")
eq(str([math.sinh(0), math.cosh(0), math.tanh(0), math.asinh(0), math.acosh(1), math.atanh(0)]), "[0, 1, 0, 0, 0, 0]")
eq(str([math.degrees(math.pi), math.radians(180), math.e, math.sqrt(-1)]), "[180, 3.14159, 2.71828, NaN]")
fails(lambda: math.sqrt("4"), "math.sqrt: expected a number, found string")
eq(str(math.log(2, 1)), "+Inf")
fails(lambda: math.ceil(float("inf")), "math.ceil: infinity and NaN have no int")
fails(lambda: math.pow(1), "math.pow: got 1 arguments, want 2")
