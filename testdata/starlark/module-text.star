# `@ytt:regexp` and `@ytt:version`.

load("checks.star", "eq", "fails")
load("@ytt:regexp", "regexp")
load("@ytt:version", "version")

eq([regexp.match("^a+$", "aa"), regexp.match("(?i)B", "abc"), regexp.match("\\d", "a")], [True, True, False])
eq(regexp.replace("(\\w+)@(?P<host>\\w+)", "ann@shop bob@db", "${host}:$1"), "shop:ann db:bob")
eq(regexp.replace("(a)", "a", "$1x$$"), "$")
eq(regexp.replace("[0-9]+", "a1b22", lambda text: str(len(text))), "a1b2")
eq(regexp.replace("x*", "ab", "-"), "-a-b-")
fails(lambda: regexp.match("(", ""), "regexp.match: invalid regular expression `(`: unclosed group")
fails(lambda: regexp.match("(?=a)", "a"), "regexp.match: invalid regular expression `(?=a)`: Go has no look-ahead or look-behind")
fails(lambda: regexp.replace("a", "a", lambda text: 1), "regexp.replace: expected a string, found int")
fails(lambda: regexp.replace("a", "a", 1), "regexp.replace: expected a string, found int")

eq(version.require_at_least("0.40.0"), None)
fails(lambda: version.require_at_least("99.0.0"), "version.require_at_least: this needs ytt 99.0.0, and this release follows ytt 0.49.0")
fails(lambda: version.require_at_least("new"), "version.require_at_least: `new` is not a version of three numbers")
