# The assertions for the cases in testdata/starlark.

load("@ytt:assert", "assert")

# The types must agree too, since `1 == 1.0`.
def eq(actual, expected):
  if actual != expected or repr(actual) != repr(expected):
    fail("expected {}, found {}".format(repr(expected), repr(actual)))
  end
end

# `words` are a part of our message. ytt fails too, in words of its own.
def fails(function, words):
  value, error = assert.try_to(function)
  if error == None:
    fail("expected an error, found {}".format(repr(value)))
  elif words not in error:
    fail("the message lacks {}: {}".format(repr(words), error))
  end
end
