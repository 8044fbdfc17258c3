package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/lockstep/lockstep/internal/explorer"
)

// defaultOut is where failing cases are saved.
const defaultOut = "lockstep-out"

func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

var verdictColours = map[explorer.Verdict]string{explorer.Held: "32", explorer.Violated: "1;31", explorer.Inconclusive: "33"}

// paint gives text the colour of a verdict, if standard output takes colour.
func paint(verdict explorer.Verdict, text string) string {
	if os.Getenv("NO_COLOR") != "" || !isTerminal(os.Stdout) {
		return text
	}
	return "\x1b[" + verdictColours[verdict] + "m" + text + "\x1b[0m"
}

// headline is the word that opens a command's conclusion.
func headline(verdict explorer.Verdict) string {
	return paint(verdict, strings.ToUpper(string(verdict)))
}

// showProgress replaces the live line on standard error, if that is a terminal.
// An empty text clears it.
func showProgress(text string) {
	if isTerminal(os.Stderr) {
		fmt.Fprint(os.Stderr, "\r\x1b[K"+text)
	}
}
