package capture

import (
	"github.com/lockstep/lockstep/internal/formats/jsonscan"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// tryRead reads a value that a capture can be judged without, and reports whether read
// understood it. The value must be JSON, but an unexpected layout does not spoil the file.
func tryRead(scanner *jsonscan.Scanner, read func(value *jsonscan.Scanner)) bool {
	value := jsonscan.New(&textfile.File{Text: scanner.Raw()})
	read(value)
	return value.Finish() == nil
}

// optionalText reads any value, and returns it if it is a string.
func optionalText(scanner *jsonscan.Scanner) string {
	if scanner.Peek() != '"' {
		scanner.Skip()
		return ""
	}
	return string(scanner.Text("a string"))
}

func readBool(scanner *jsonscan.Scanner, what string) bool {
	start := scanner.Offset()
	value := string(scanner.Raw())
	if value != "true" && value != "false" {
		scanner.Failf(start, "expected true or false for %s, found %s", what, textfile.Quote(value))
	}
	return value == "true"
}
