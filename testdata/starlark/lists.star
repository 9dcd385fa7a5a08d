# Lists and tuples.

load("checks.star", "eq", "fails")

items = [3, 1]
items.append(2)
items.extend((5, 4))
items.insert(0, 9)
items.insert(-1, 8)
items.insert(99, 7)
eq(list(items), [9, 3, 1, 2, 5, 8, 4, 7])
eq([items.pop(), items.pop(0), items.pop(-2)], [7, 9, 8])
items.remove(1)
items[0] = 6
items[-1] += 1
eq(list(items), [6, 2, 5, 5])
eq([items.index(2), [1, 2, 1].index(1, 1), [1, 2, 1].index(2, -2, 2)], [1, 2, 1])
items.clear()
eq(items, [])

def shared():
  first = [1]
  second = first
  second += [2]
  third = first + [3]
  return first, third
end
eq(shared(), ([1, 2], [1, 2, 3]))

eq([[0] * 3, 2 * (1,), (1,) + (2,), [1] * -1], [[0, 0, 0], (1, 1), (1, 2), []])
eq([[0, 1, 2, 3][1:], (0, 1, 2, 3)[::-2], [0, 1][5:]], [[1, 2, 3], (3, 1), []])
eq([[1, 2] < [1, 3], (1,) < (1, 0), [1] == (1,), [[1]] == [[1]], 2 in (1, 2)], [True, True, False, True, True])
eq([list(), tuple(), tuple([1]), list({"a": 1})], [[], (), (1,), ["a"]])

def holds_itself():
  own = []
  own.append(own)
  return str(own)
end
eq(holds_itself(), "[[...]]")

def grow_in_loop():
  own = [1]
  for item in own:
    own.append(item)
  end
end
def set_in_tuple():
  pair = (1, 2)
  pair[0] = 3
end
fails(lambda: grow_in_loop(), "append: this cannot be changed while a loop is going over it")
fails(lambda: set_in_tuple(), "an item of a tuple cannot be assigned to")
fails(lambda: [].pop(), "pop: the index -1 is out of range: the length is 0")
fails(lambda: [1].remove(2), "remove: the value is not in the list")
fails(lambda: [1].index(2), "index: the value is not in the list")
fails(lambda: [1][1], "the index 1 is out of range: the length is 1")
fails(lambda: [1] + (2,), "cannot compute list + tuple")
fails(lambda: [1] < ["a"], "cannot order int and string")
fails(lambda: [].extend(1), "extend: expected something to loop over, found int")
