package subject

import (
	"slices"
	"strconv"
	"strings"
)

// Reply is a subject's answer: a word, then whole numbers.
type Reply struct {
	Word    string
	Numbers []int
}

func (r Reply) String() string { return Request(r.Word, r.Numbers...) }

// parseReply reads a line that fits one of the forms, which are written as in
// the manual: "full" takes no number, "ok OFFSET" one, and "ok BIT..." any count.
func parseReply(line string, forms []string) (Reply, bool) {
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return Reply{}, false
	}
	reply := Reply{Word: fields[0], Numbers: make([]int, len(fields)-1)}
	for i, field := range fields[1:] {
		var err error
		if reply.Numbers[i], err = parseNumber(field); err != nil {
			return Reply{}, false
		}
	}
	return reply, slices.ContainsFunc(forms, func(form string) bool {
		word, _, _ := strings.Cut(form, " ")
		return word == reply.Word && (strings.HasSuffix(form, "...") || strings.Count(form, " ") == len(reply.Numbers))
	})
}

// parseNumber also takes what an unsigned 64-bit type prints after an
// underflow: that is a wrong answer to be judged, not a breach of the protocol.
func parseNumber(field string) (int, error) {
	if number, err := strconv.ParseUint(field, 10, 64); err == nil {
		return int(number), nil
	}
	return strconv.Atoi(field)
}
