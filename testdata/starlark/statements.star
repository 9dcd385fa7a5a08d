# Blocks close with `end`, and may stand at the top of a file.

load("checks.star", "eq", "fails")

def sign(n):
  if n < 0:
    return "negative"
  elif n == 0:
    return "zero"
  else:
    return "positive"
  end
end
eq([sign(n) for n in [-1, 0, 1]], ["negative", "zero", "positive"])

odd = []
for n in range(10):
  if n % 2 == 0:
    continue
  elif n > 5:
    break
  end
  odd.append(n)
end
eq(odd, [1, 3, 5])

def steps(n):
  count = 0
  while True:
    if n == 1:
      return count
    end
    n = n // 2 if n % 2 == 0 else 3 * n + 1
    count += 1
  end
end
eq(steps(27), 111)

a, (b, [c, d]) = 1, (2, [3, 4])
a, b = b, a
eq([a, b, c, d], [2, 1, 3, 4])

def updated():
  n = 7; n -= 1; n *= 5; n //= 4; n %= 4
  n <<= 4; n >>= 1; n |= 3; n &= 14; n ^= 1
  return n
end
eq(updated(), 11)

eq([(x, y) for x in range(3) if x for y in range(x) if y != 1], [(1, 0), (2, 0)])
eq({value: key for key, value in [("a", 1), ("b", 2)]}, {1: "a", 2: "b"})
eq([0 or "a", 1 and [], None or None, not [], 1 or fail("unreached"), 0 and fail("unreached")], ["a", [], None, True, 1, 0])
eq([1 + 2 * 3, -2 * -3, 1 | 2 & 3, 1 << 2 + 1, not 1 == 2, 1 if False else 2 if False else 3], [7, 6, 3, 8, True, 3])

def unpack(value):
  first, second = value
end
def loop_over(value):
  for _ in value:
  end
end
fails(lambda: unpack([1]), "cannot unpack 1 values into 2")
fails(lambda: unpack([1, 2, 3]), "cannot unpack 3 values into 2")
fails(lambda: unpack(1), "expected something to loop over, found int")
fails(lambda: loop_over(None), "expected something to loop over, found NoneType")
