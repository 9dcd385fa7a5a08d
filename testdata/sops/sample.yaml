#! A comment for ytt.
name: shop # after a value
# marked
db: &db
  # inside a map
  password: "a: b"
  port: 0x10
  ratio: 2.50
  flags: [yes, "0755", 0755, true, 1e6, 2020-01-02]
  script: |
    first
      second

    third
replica:
  <<: *db
  hosts:
    # before an item
    - one
    - name: two
      # inside an item
      keyword: é
    - [nested, {deep: [1]}]
clear_unencrypted:
  size: 1.50 # stays on its line
  day: 2020-01-02
  bytes: !!binary /w==
  # at the end of a map
empty: ["", null, {}, []]
# at the end
---
"1": second document
