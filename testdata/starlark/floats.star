# Floats print as Go's `%g` does, so they are compared as text.

load("checks.star", "eq", "fails")

eq(str(1.0), "1")
eq(str([0.1 + 0.2, 1e6, 1e21, 1e-5, 123456789.0, .5, 5.]), "[0.3, 1e+06, 1e+21, 1e-05, 1.23457e+08, 0.5, 5]")
eq(str([7.5 // 2, -7.5 // 2, 7.5 % 2, -7.5 % 2, 1 / 4, 2 * 1.5, 1 - 0.5]), "[3, -4, 1.5, -1.5, 0.25, 3, 0.5]")
eq(str([float("1e3"), float(2), float(True), float(), float("inf"), float("-inf"), float("nan")]), "[1000, 2, 1, 0, +Inf, -Inf, NaN]")
eq(str(float(1 << 70)), "1.18059e+21")
eq([1 == 1.0, 1 < 1.5, 2.0 >= 2, float("nan") == float("nan")], [True, True, True, False])
eq([bool(0.0), bool(0.1), type(1 / 1), type(2.0 // 1)], [False, True, "float", "float"])
fails(lambda: 1.0 / 0, "cannot divide by zero")
fails(lambda: 1.0 // 0, "cannot divide by zero")
fails(lambda: 1.0 % 0, "cannot divide by zero")
fails(lambda: 1.5 & 1, "cannot compute float & int")
fails(lambda: ~1.5, "cannot apply `~` to float")
fails(lambda: float("one"), "float: the string is not a number")
fails(lambda: float([]), "float: expected a number, found list")
