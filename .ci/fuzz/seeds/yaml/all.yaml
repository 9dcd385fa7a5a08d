---
base: &base {a: 1, "b\u00e9": [0x1f, 1e3, ~, yes, 017, 2001-02-03], 'c': !!str 5}
merged:
  <<: *base
  ? long key
  : plain text
    over two lines # a comment
kept: |+
  one

folded: >2-
    two
  three
binary: !!binary aGk=
list:
- - nested
- key: value
...
--- "second"
