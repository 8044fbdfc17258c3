package native

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// These read the arguments that were meant for the compiler.

func isInput(argument string) bool { return argument == "-" || !strings.HasPrefix(argument, "-") }

// usable refuses the arguments that cannot work, and drops those that would only get in the way.
func usable(arguments []string) ([]string, error) {
	var kept []string
	for _, argument := range arguments {
		switch {
		case argument == "-static" || argument == "-static-pie":
			return nil, fmt.Errorf("%s cannot be used: lockstep stands in for parts of the shared C library", argument)
		case argument == "-m32" || argument == "-mx32":
			return nil, errors.New("lockstep builds only 64-bit programs")
		case strings.HasPrefix(argument, "-fsanitize=") && argument != "-fsanitize=thread":
			return nil, fmt.Errorf("%s cannot be used: lockstep takes the place of the sanitizers' runtime", argument)
		case argument == "-Wl,--no-undefined" || argument == "-Wl,-z,defs":
		// A library finds the runtime only in the program that loads it.
		case argument == "-static-libstdc++":
			// The runtime stands in for parts of the shared one.
		default:
			kept = append(kept, argument)
		}
	}
	return kept, nil
}

// withResponseFiles adds the words of each @FILE, which the compiler reads for itself.
func withResponseFiles(arguments []string) []string {
	words := slices.Clone(arguments)
	for _, argument := range arguments {
		if name, isFile := strings.CutPrefix(argument, "@"); isFile {
			content, _ := os.ReadFile(name) // the compiler will say if it cannot be read
			words = append(words, strings.Fields(string(content))...)
		}
	}
	return words
}

// uninstrumented lists the objects and archives, other than the system's, that make no call of the runtime.
func uninstrumented(words []string) (files []string) {
	for index, word := range words {
		isObject := filepath.Ext(word) == ".o" || filepath.Ext(word) == ".a"
		if !isObject || strings.HasPrefix(word, "/usr/") || index > 0 && words[index-1] == "-o" {
			continue
		}
		content, _ := os.ReadFile(word) // the linker will say if it cannot be read
		if bytes.Contains(content, []byte(".eh_frame")) && !bytes.Contains(content, []byte("__tsan_")) {
			files = append(files, word)
		}
	}
	return files
}

func standardLibrary(arguments []string) string {
	if slices.Contains(arguments, "-stdlib=libc++") {
		return "libc++"
	}
	return "libstdc++"
}
