# A dict keeps the order in which its keys came.

load("checks.star", "eq", "fails")

ports = {"b": 1, "a": 2}
ports["c"] = 3
ports["b"] += 10
eq([ports.keys(), ports.values(), ports.items()], [["b", "a", "c"], [11, 2, 3], [("b", 11), ("a", 2), ("c", 3)]])
eq([ports.get("a"), ports.get("x"), ports.get("x", 0)], [2, None, 0])
eq([ports.setdefault("a", 9), ports.setdefault("d", 4), ports.setdefault("e")], [2, 4, None])
eq([ports.pop("a"), ports.pop("x", "none"), ports.popitem()], [2, "none", ("b", 11)])
ports.update({"c": 0}, f=6)
ports.update([("g", 7)])
eq(dict(ports), {"c": 0, "d": 4, "e": None, "f": 6, "g": 7})
ports.clear()
eq(len(ports), 0)

eq(dict([("a", 1), ["b", 2]], a=3), {"a": 3, "b": 2})
eq([{"a": 1, "b": 2} == {"b": 2, "a": 1}, {"a": 1} == {"a": 2}, "a" in {"a": 1}, {} != {}], [True, False, True, False])
eq({(1, "a"): 1, None: 2, True: 3}[(1, "a")], 1)
eq({key: 1 for key in ["a", "b", "a"]}, {"a": 1, "b": 1})

def grow_in_loop():
  own = {"a": 1}
  for key in own:
    own[key + key] = 1
  end
end
fails(lambda: grow_in_loop(), "this cannot be changed while a loop is going over it")
fails(lambda: {"a": 1, "a": 2}, "this key is in the dict twice")
fails(lambda: {"name": 1}["nmae"], "key \"nmae\" not in dict")
fails(lambda: {[]: 1}, "a list cannot be a key, as it has no hash")
fails(lambda: {}.pop("a"), "pop: the key is not in the dict")
fails(lambda: {}.popitem(), "popitem: the dict is empty")
fails(lambda: dict([1]), "dict: expected something to loop over, found int")
fails(lambda: dict([(1, 2, 3)]), "dict: expected pairs, found an element of length 3")
fails(lambda: {"a": 1} < {"a": 2}, "cannot order dict and dict")
