# This value is wrong on purpose, for `check` to find.
replicas: -1
