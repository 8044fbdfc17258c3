// Package words puts the suites' inputs into words: enumerations in case files,
// and refusals from Validate.
package words

import (
	"fmt"
	"slices"
	"strings"
)

// A List spells the values 0, 1, 2 and so on of an enumeration. A case file
// shows the word, while the shrinker lowers the number.
type List[E ~int] []string

// Word returns the word for value.
func (l List[E]) Word(value E) string {
	if value < 0 || int(value) >= len(l) {
		return fmt.Sprintf("unknown(%d)", int(value))
	}
	return l[value]
}

// Parse sets value from its word.
func (l List[E]) Parse(value *E, word []byte) error {
	index := slices.Index(l, string(word))
	if index < 0 {
		return fmt.Errorf("%.40q is not one of %s", word, strings.Join(l, ", "))
	}
	*value = E(index)
	return nil
}

// Check names a field whose value has no word.
func (l List[E]) Check(field string, value E) error {
	return InRange(field, int(value), 0, len(l)-1)
}

// InRange names a field whose value is outside least to most.
func InRange(field string, value, least, most int) error {
	if value < least || value > most {
		return fmt.Errorf("%s is %d, outside %d to %d", field, value, least, most)
	}
	return nil
}
