# These values are wrong on purpose, for `check` to find: a label must be a string.
labels:
  version: 2.4
