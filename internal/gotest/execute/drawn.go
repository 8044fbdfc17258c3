package execute

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"strconv"
	"strings"
)

// A case has words, and not values. Once a test's generators change, the same words may give other values,
// and then a replay that passes shows nothing. So a case also has a digest of each property's values.

// wasRefused stands for the digest of a property that had no use for its values even then.
const wasRefused = "refused"

// address is how %#v ends a pointer, a channel or a function.
var address = regexp.MustCompile(`\)\(0x[0-9a-f]+\)`)

// digest stands for the first values that the property has shown, and is the same in every process.
func (p *property) digest(count int) string {
	hash := fnv.New32a()
	for _, value := range p.values[:count] {
		hash.Write([]byte(address.ReplaceAllString(value, ")")))
	}
	return fmt.Sprintf("%d:%08x", count, hash.Sum32())
}

// fits reports whether the property has checked the values that a digest stands for. A run that no longer
// fails goes on for longer, so it may draw more, and may refuse the zeros that it then gets.
func (p *property) fits(digest string) bool {
	switch digest {
	case "":
		return !p.refused
	case wasRefused:
		return true
	}
	number, _, _ := strings.Cut(digest, ":")
	count, err := strconv.Atoi(number)
	isSame := err == nil && 0 <= count && count <= len(p.values) && p.digest(count) == digest
	return isSame && (!p.refused || p.LacksWords)
}
