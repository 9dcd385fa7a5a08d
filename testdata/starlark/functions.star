# Parameters, closures and recursion.

load("checks.star", "eq", "fails")

def describe(a, b=2, *rest, c=3, **named):
  return a, b, rest, c, named
end
eq(describe(1), (1, 2, (), 3, {}))
eq(describe(1, 4, 5, 6, c=7, d=8), (1, 4, (5, 6), 7, {"d": 8}))
eq(describe(b=1, a=0), (0, 1, (), 3, {}))
eq(describe(*[1, 2, 3], **{"c": 4, "e": 5}), (1, 2, (3,), 4, {"e": 5}))

def named_only(a, *, b):
  return a + b
end
eq(named_only(1, b=2), 3)

def remembers(item, seen=[]):
  seen.append(item)
  return len(seen)
end
eq([remembers("a"), remembers("b")], [1, 2])

def adder(amount):
  def add(to):
    return to + amount + later
  end
  later = 100
  return add
end
eq(adder(1)(2), 103)

def factorial(n):
  return 1 if n == 0 else n * factorial(n - 1)
end
eq(factorial(25), 15511210043330985984000000)

def nothing():
end
def bare():
  return
end
eq([nothing(), bare()], [None, None])
eq((lambda a, b=1, *c, **d: [a, b, c, d])(0, e=2), [0, 1, (), {"e": 2}])
eq([f() for f in [lambda: n for n in [1, 2]]], [2, 2])
eq([nothing == nothing, nothing == bare, str(nothing), {nothing: 1}[nothing]], [True, False, "<function nothing>", 1])

def too_early():
  first = second
  second = 1
end
fails(lambda: too_early(), "`second` is used before it has a value")
fails(lambda: describe(), "`describe` needs the argument `a`")
fails(lambda: describe(1, a=1), "`describe` got `a` twice")
fails(lambda: named_only(1, 2), "`named_only` takes at most 1 positional arguments, but got 2")
fails(lambda: named_only(1), "`named_only` needs the argument `b`")
fails(lambda: named_only(1, b=2, bb=3), "`named_only` has no parameter `bb`")
fails(lambda: nothing(1), "`nothing` takes at most 0 positional arguments, but got 1")
fails(lambda: describe(*1), "expected something to loop over, found int")
fails(lambda: describe(**[]), "expected a dict, found list")
fails(lambda: describe(1, **{1: 2}), "expected a string, found int")
