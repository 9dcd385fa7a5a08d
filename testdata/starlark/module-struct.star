# `@ytt:struct` and `@ytt:module`.

load("checks.star", "eq", "fails")
load("@ytt:module", "module")
load("@ytt:struct", "struct")

shop = struct.make(name="web", ports=[80])
eq([shop.name, shop["ports"], type(shop), dir(shop), hasattr(shop, "x"), "name" in shop, len(shop)], ["web", [80], "struct", ["name", "ports"], False, True, 2])
eq([key for key in shop], ["name", "ports"])
eq(struct.decode(shop), {"name": "web", "ports": [80]})
nested = struct.encode({"a": {"b-c": [{"d": 1}]}})
eq(nested.a["b-c"][0].d, 1)
eq(struct.decode(nested), {"a": {"b-c": [{"d": 1}]}})
eq(dict(**shop), {"name": "web", "ports": [80]})
eq([bool(struct.make()), bool(shop)], [False, True])

def greet(self, word):
  return word + " " + self.name
end
eq(struct.bind(greet, shop)("hello"), "hello web")
eq(struct.make_and_bind(shop, greet=greet, size=2).greet("bye"), "bye web")
eq(module.make("tools", size=2).size, 2)

def change():
  shop.name = "db"
end
fails(lambda: change(), "a field cannot be assigned to")
fails(lambda: shop.nmae, "struct has no .nmae field or method")
fails(lambda: shop["x"], "key \"x\" not in struct")
fails(lambda: shop[0], "expected a string, found int")
fails(lambda: struct.make(1), "struct.make: got 1 arguments, want 0")
