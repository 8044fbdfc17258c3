// Package log stands in for the functions of the standard log that exit.
package log

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/gotest/standin"
)

// Fatal is log.Fatal.
func Fatal(values ...any) { standin.Exit(1, fmt.Sprint(values...)) }

// Fatalf is log.Fatalf.
func Fatalf(format string, values ...any) { standin.Exit(1, fmt.Sprintf(format, values...)) }

// Fatalln is log.Fatalln.
func Fatalln(values ...any) { standin.Exit(1, fmt.Sprintln(values...)) }
