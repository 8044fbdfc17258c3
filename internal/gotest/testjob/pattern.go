package testjob

import (
	"regexp"
	"slices"
	"strings"
)

// A Pattern is go test's -run: alternatives between bars, each with an expression for every level of tests.
// The test binary applies it to subtests itself, so only the top level is matched here.
type Pattern []alternative

type alternative struct {
	top *regexp.Regexp
	// below is the rest, after its first slash.
	below string
}

// ParsePattern fails if an expression at any level is invalid.
func ParsePattern(text string) (Pattern, error) {
	var pattern Pattern
	for _, each := range split(text, '|') {
		levels := split(each, '/')
		for _, level := range levels[1:] {
			if _, err := regexp.Compile(level); err != nil {
				return nil, err
			}
		}
		top, err := regexp.Compile(levels[0])
		if err != nil {
			return nil, err
		}
		pattern = append(pattern, alternative{top, strings.Join(levels[1:], "/")})
	}
	return pattern, nil
}

// Select reports whether the pattern selects a top-level test, and gives the test's Input.Subtests.
func (p Pattern) Select(test string) (subtests string, selected bool) {
	var below []string
	for _, each := range p {
		if each.top.MatchString(test) {
			below = append(below, each.below)
		}
	}
	if slices.Contains(below, "") {
		return "", true
	}
	return strings.Join(below, "|/"), len(below) > 0
}

// RunFlag is the -test.run that selects the input's subtests, of the tests that top matches.
func (i *Input) RunFlag(top string) string {
	if i.Subtests == "" {
		return "-test.run=" + top
	}
	alternatives := split("/"+i.Subtests, '|')
	alternatives = slices.DeleteFunc(alternatives, func(each string) bool { return !strings.HasPrefix(each, "/") })
	return "-test.run=" + top + strings.Join(alternatives, "|"+top)
}

// SkipFlag is the -test.skip that leaves out the named subtests, besides those that Flags does.
func (i *Input) SkipFlag(subtests []string) string {
	var alternatives []string
	for _, flag := range lines(i.Flags) {
		if pattern, isSkip := strings.CutPrefix(flag, "skip="); isSkip && pattern != "" {
			alternatives = []string{pattern}
		}
	}
	for _, name := range subtests {
		alternatives = append(alternatives, "^"+strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^")+"$")
	}
	return "-test.skip=" + strings.Join(alternatives, "|")
}

// split cuts at each separator that is not escaped, in brackets or in parentheses.
func split(text string, separator byte) []string {
	var parts []string
	start, brackets, parentheses := 0, 0, 0
	for i := 0; i < len(text); i++ {
		switch character := text[i]; {
		case character == '\\':
			i++
		case character == '[':
			brackets++
		case character == ']':
			brackets = max(0, brackets-1)
		case brackets > 0:
		case character == '(':
			parentheses++
		case character == ')':
			parentheses--
		case character == separator && parentheses == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}
