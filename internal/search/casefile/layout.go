package casefile

import (
	"bytes"
	"encoding/json"
)

// lineWidth is how long a value may be and still stand on one line. json.Indent
// gives every number a line of its own, which hides a case's shape.
const lineWidth = 100

func marshal[T any](value T) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(buffer.Bytes()), err
}

// indent appends one compact JSON value, laid out for reading.
func indent(out, value []byte, prefix string) []byte {
	if value[0] != '{' && value[0] != '[' || len(value) == 2 {
		return append(out, value...)
	}
	inner := prefix + "  "
	opening, separator, closing := "\n"+inner, ",\n"+inner, "\n"+prefix
	// The case itself and its schedule always have a line for each part.
	if isSchedule := prefix == "  " && value[0] == '['; prefix != "" && !isSchedule && len(value) <= lineWidth {
		opening, separator, closing = "", ", ", ""
	}
	out = append(append(out, value[0]), opening...)
	start, depth := 1, 0
	for i := 1; i < len(value)-1; i++ {
		switch character := value[i]; {
		case character == '"':
			i = endOfString(value, i)
		case character == '{' || character == '[':
			depth++
		case character == '}' || character == ']':
			depth--
		case depth == 0 && character == ':':
			out, start = append(append(out, value[start:i]...), ": "...), i+1
		case depth == 0 && character == ',':
			out, start = append(indent(out, value[start:i], inner), separator...), i+1
		}
	}
	out = indent(out, value[start:len(value)-1], inner)
	return append(append(out, closing...), value[len(value)-1])
}

// endOfString returns the index of the quote that closes the one at start.
func endOfString(data []byte, start int) int {
	end := start + 1
	for ; data[end] != '"'; end++ {
		if data[end] == '\\' {
			end++
		}
	}
	return end
}
