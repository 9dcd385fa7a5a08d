load("@ytt:json", "json")
load("@ytt:regexp", "regexp")
load("@ytt:struct", "struct")

def walk(items, *more, scale=2, **named):
  out = {}
  for index, (key, value) in enumerate(sorted(items.items())):
    if index % 2 == 0 and key not in named:
      out[key.upper()] = value * scale
    elif not more:
      continue
    end
  end
  return out
end

text = "%s-%d" % ("a", 0x10) + "{0}{b}".format(1 << 70, b=1.5)[::-1]
pairs = [(a, b) for a in range(3) for b in "x,y".split(",") if a]
x = [walk({"a": 1, "b": [2]}), text, len(pairs), json.decode('{"k": null}'), regexp.replace("a+", text, "b"), struct.make(f=lambda v: -v).f(2)]
