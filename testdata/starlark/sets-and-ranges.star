# Sets keep their order. Ranges hold no list.

load("checks.star", "eq", "fails")

eq(list(set([2, 1, 2])), [2, 1])
eq(list(set([1, 2]) | set([3, 1])), [1, 2, 3])
eq(list(set([1, 2]) & set([2, 3])), [2])
eq(list(set([1, 2]) ^ set([2, 3])), [1, 3])
eq(list(set([1]).union([2])), [1, 2])
eq([1 in set([1]), len(set()), set([1, 2]) == set([2, 1]), bool(set())], [True, 0, True, False])
fails(lambda: set([[]]), "set: a list cannot be a key, as it has no hash")
fails(lambda: set([1])[0], "expected something to index, found set")

eq([list(range(3)), list(range(2, 5)), list(range(5, 0, -2)), list(range(3, 1))], [[0, 1, 2], [2, 3, 4], [5, 3, 1], []])
eq([len(range(0, 10, 3)), range(0, 10, 3)[-1], 6 in range(0, 10, 3), 7 in range(0, 10, 3)], [4, 9, True, False])
eq([list(range(10)[2:8:3]), list(range(4)[::-1])], [[2, 5], [3, 2, 1, 0]])
eq([range(0) == range(2, 2), range(3) == range(0, 3, 1), range(3) == [0, 1, 2], bool(range(0))], [True, True, False, False])
eq(len(range(1000000000)), 1000000000)
fails(lambda: range(1, 2, 0), "range: the step cannot be zero")
fails(lambda: range("a"), "range: expected an int of at most 64 bits, found string")
fails(lambda: range(3)[3], "the index 3 is out of range: the length is 3")
