// Package native explores the threads of C and C++ programs.
//
// [Compile] builds a program with ThreadSanitizer's instrumentation, but links the runtime in cpp/ in place of
// that sanitizer's. The runtime runs one thread at a time and asks which is next, through shared memory. So a
// [Target] can put any strategy to it, and shrinking, case files and explanations are those of every other target.
package native

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/worker"
)

// A Language says which compiler to stand in for.
type Language struct{ Command, Variable string }

// The languages.
var (
	C   = Language{"cc", "CC"}
	CXX = Language{"c++", "CXX"}
)

var compilerName = regexp.MustCompile(`^([\w.]+-)*(cc|c\+\+|gcc|g\+\+|clang|clang\+\+)(-[\d.]+)?$`)

func isCompiler(word string) bool {
	return !strings.HasPrefix(word, "-") && compilerName.MatchString(filepath.Base(word))
}

// chooseCompiler takes the compiler from the first argument, the environment, or else the system.
func (l Language) chooseCompiler(arguments []string) (command, rest []string) {
	if len(arguments) > 0 && isCompiler(arguments[0]) {
		return arguments[:1], arguments[1:]
	}
	if command := strings.Fields(os.Getenv("LOCKSTEP_" + l.Variable)); len(command) > 0 {
		return command, arguments
	}
	// A build system has this very command there.
	if command := strings.Fields(os.Getenv(l.Variable)); len(command) == 1 && isCompiler(command[0]) {
		return command, arguments
	}
	return []string{l.Command}, arguments
}

// wrapped lists the functions whose calls from the program, and not from libraries, go through the runtime.
var wrapped = []string{
	"memcpy", "memmove", "memset", "memcmp", "free",
	"_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZdaPvm", "_ZdlPvSt11align_val_t", "_ZdlPvmSt11align_val_t",
}

// Compile returns the compiler's command that does what the arguments ask, for a program that lockstep can explore.
func Compile(ctx context.Context, language Language, arguments []string) (*exec.Cmd, error) {
	if err := supported(); err != nil {
		return nil, err
	}
	command, arguments := language.chooseCompiler(arguments)
	arguments, err := usable(arguments)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(arguments, isInput) {
		version, err := worker.Output(commandOf(ctx, command, "--version"))
		if err != nil {
			return nil, fmt.Errorf("the compiler %s cannot be run; name another in LOCKSTEP_%s: %w",
				command[0], language.Variable, err)
		}
		using := compiler{command, string(version)}
		if arguments, err = using.instrument(ctx, arguments); err != nil {
			return nil, err
		}
	}
	return commandOf(ctx, command, arguments...), nil
}

func commandOf(ctx context.Context, command []string, arguments ...string) *exec.Cmd {
	return exec.CommandContext(ctx, command[0], slices.Concat(command[1:], arguments)...)
}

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
		default:
			kept = append(kept, argument)
		}
	}
	return kept, nil
}

type compiler struct {
	command []string
	version string
}

func (c compiler) isClang() bool { return strings.Contains(c.version, "clang") }

func (c compiler) instrument(ctx context.Context, arguments []string) ([]string, error) {
	has := func(flags ...string) bool {
		return slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(arguments, flag) })
	}
	folder, err := c.unpack(arguments)
	if err != nil {
		return nil, err
	}
	before := []string{"-g1"} // for files and lines; the user's own -g comes later, and wins
	after := []string{
		"-fsanitize=thread", "-pthread", "-fno-lto", "-U_FORTIFY_SOURCE", "-include", filepath.Join(folder, "fences.h"),
		"-fno-builtin-memcpy", "-fno-builtin-memmove", "-fno-builtin-memset", "-fno-builtin-memcmp",
	}
	if c.isClang() {
		after = append(after,
			"-mllvm", "-tsan-distinguish-volatile=1", "-fno-sanitize-link-runtime", "-Qunused-arguments")
	} else {
		after = append(after, "--param=tsan-distinguish-volatile=1", "-Wno-tsan")
	}
	if has("-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "-r", "--precompile", "c++-header", "c-header") {
		return slices.Concat(before, arguments, after), nil
	}
	// g++ insists on linking libtsan, and finds an empty one here.
	before = append(before, "-L"+folder, "-Wl,--wrap="+strings.Join(wrapped, ",--wrap="))
	if !has("-shared") {
		object, err := c.buildRuntime(ctx, folder, arguments)
		if err != nil {
			return nil, err
		}
		// Binding every symbol at the start spares each schedule from doing so.
		before = append(before, object, "-rdynamic", "-Wl,--wrap=main,-z,now")
		after = append(after, "-ldl", "-l"+strings.TrimPrefix(standardLibrary(arguments), "lib"))
	}
	return slices.Concat(before, arguments, after), nil
}

func standardLibrary(arguments []string) string {
	if slices.Contains(arguments, "-stdlib=libc++") {
		return "libc++"
	}
	return "libstdc++"
}
