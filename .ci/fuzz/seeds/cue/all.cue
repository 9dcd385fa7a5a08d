import (
	"encoding/json"
	"list"
	"strings"
)

#Port: {name!: =~"^[a-z]+$", number: >0 & <65536 | *80, ...}
#Service: {
	kind:   "A" | *"B"
	ports: [...#Port]
	note?: strings.MinRunes(1)
}
_names: ["web", "db"]
service: [Name=string]: #Service & {ports: [{name: Name}]}
for index, name in _names if index < 2 {
	let size = index*1.5 + 1Ki
	service: (name): note: "\(name): \(size)"
}
text: """
	\(json.Marshal(list.Sort([2, 1], list.Ascending)))
	"""
X=a: {b: c + 1, c: div(7, 2)}
d: [if X.b > 3 {'\x01'}, null][0] != _|_
