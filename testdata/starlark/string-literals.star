# Quotes, escapes, indices and slices. A string is its bytes.

load("checks.star", "eq", "fails")

eq('a"b' + "c'd", "a\"bc'd")
eq("\x41\101\t\n\\", "AA\t\n\\")
eq(r"a\nb", "a\\nb")
eq("""a "b" c""", "a \"b\" c")
joined = "a\
b"
lines = '''one
two'''
eq(joined, "ab")
eq(lines, "one\ntwo")
eq(len("é"), 2)
eq("abcdef"[1], "b")
eq("abcdef"[-1], "f")
eq(["abcdef"[1:3], "abcdef"[:-2], "abcdef"[::2], "abcdef"[::-1], "abcdef"[4:1:-1], "abcdef"[9:], "abcdef"[-9:2]], ["bc", "abcd", "ace", "fedcba", "edc", "", "ab"])
eq(["ab" * 2, 2 * "ab", "ab" * -1], ["abab", "abab", ""])
eq(["b" in "abc", "" in "", "d" not in "abc"], [True, True, True])
eq(["a" < "b", "a" < "B", "ab" > "a"], [True, False, True])
eq(repr("a\"b\n\x01é"), "\"a\\\"b\\n\\x01é\"")
eq([chr(233), ord("é")], ["é", 233])
eq(list("hé".elem_ords()), [104, 195, 169])
eq(list("hé".codepoints()), ["h", "é"])
eq(list("hé".codepoint_ords()), [104, 233])
eq(list("ab".elems()), ["a", "b"])
eq([hash(""), hash("hello"), hash("é")], [0, 99162322, 233])
fails(lambda: "abc"[3], "the index 3 is out of range: the length is 3")
fails(lambda: "abc"["a"], "expected an int of at most 64 bits, found string")
fails(lambda: "abc"[::0], "a slice's step cannot be zero")
fails(lambda: "a" + 1, "cannot compute string + int")
fails(lambda: 1 in "abc", "expected a string, found int")
fails(lambda: [c for c in "abc"], "expected something to loop over, found string")
fails(lambda: chr(-1), "chr: there is no such character")
fails(lambda: chr(1114112), "chr: there is no such character")
fails(lambda: ord("ab"), "ord: expected one character")
fails(lambda: hash([]), "hash: expected a string, found list")
