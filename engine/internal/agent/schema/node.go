package schema

import (
	"strconv"
	"strings"
)

// node is the members of a schema, without their braces. It is text because
// a model writes keys in the schema's order, which a map would lose.
type node string

const (
	text    node = `"type":"string"`
	boolean node = `"type":"boolean"`
)

// key is a property. Its name and description are printable ASCII, which Go quotes as JSON does.
type key struct {
	name, description string
	value             node
}

func object(keys ...key) node {
	var names, properties []string
	for _, k := range keys {
		name := strconv.Quote(k.name)
		names = append(names, name)
		properties = append(properties, name+`:{"description":`+strconv.Quote(k.description)+","+string(k.value)+"}")
	}
	return node(`"type":"object","properties":{` + strings.Join(properties, ",") +
		`},"required":[` + strings.Join(names, ",") + `],"additionalProperties":false`)
}

func enum[T ~string](values ...T) node {
	var quoted []string
	for _, value := range values {
		quoted = append(quoted, strconv.Quote(string(value)))
	}
	return text + node(`,"enum":[`+strings.Join(quoted, ",")+"]")
}

func list(item node) node { return `"type":"array","items":{` + item + "}" }

func nullable(value node) node { return `"anyOf":[{` + value + `},{"type":"null"}]` }

func (n node) bytes() []byte { return []byte("{" + n + "}") }
