// Package native explores the threads of C and C++ programs.
//
// [Compile] builds a program with ThreadSanitizer's instrumentation, but links the runtime in cpp/ in place of
// that sanitizer's. The runtime runs one thread at a time and asks which is next, through shared memory. So a
// [Search] can put any strategy to it, and shrinking, case files and explanations are those of every other target.
package native

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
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
var wrapped = append([]string{
	"free", "realloc", "__cxa_throw", "__cxa_init_primary_exception", "__cxa_end_catch",
	"_ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv",
	"_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZdaPvm", "_ZdlPvSt11align_val_t", "_ZdlPvmSt11align_val_t",
}, stringFunctions...)

// stringFunctions are those of cpp/strings.cpp, which the compiler must call and not do itself.
var stringFunctions = strings.Fields(
	"memcpy memmove memset memcmp strcmp strlen strnlen strcpy strncpy snprintf vsnprintf")

// Compile returns the compiler's command that does what the arguments ask, for a program that lockstep can explore.
// It warns of what it links that was compiled in another way.
func Compile(ctx context.Context, language Language, arguments []string, warn func(string)) (*exec.Cmd, error) {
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
		using := compiler{command, string(version), language, warn}
		if arguments, err = using.instrument(ctx, arguments); err != nil {
			return nil, err
		}
	}
	return commandOf(ctx, command, arguments...), nil
}

func commandOf(ctx context.Context, command []string, arguments ...string) *exec.Cmd {
	return exec.CommandContext(ctx, command[0], slices.Concat(command[1:], arguments)...)
}

type compiler struct {
	command  []string
	version  string
	language Language
	warn     func(string)
}

func (c compiler) isClang() bool { return strings.Contains(c.version, "clang") }

func (c compiler) instrument(ctx context.Context, arguments []string) ([]string, error) {
	words := withResponseFiles(arguments)
	has := func(flags ...string) bool {
		return slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(words, flag) })
	}
	if has("-E") && has("-P") { // this is how files that are not C, such as linker scripts, are preprocessed
		return arguments, nil
	}
	folder, err := c.unpack(arguments)
	if err != nil {
		return nil, err
	}
	before := []string{"-g1"} // for files and lines; the user's own -g comes later, and wins
	after := c.instrumentation(filepath.Join(folder, "include"))
	if has("-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "-r", "--precompile", "c++-header", "c-header") {
		return slices.Concat(before, arguments, after), nil
	}
	for _, file := range uninstrumented(words) {
		c.warn(file + " was not compiled by lockstep, so its memory accesses and atomics will not be seen")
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

// instrumentation returns the flags that make code call the runtime, whose headers for programs are in include.
func (c compiler) instrumentation(include string) []string {
	flags := []string{
		"-fsanitize=thread", "-pthread", "-fno-lto", "-U_FORTIFY_SOURCE",
		"-isystem", include, "-include", filepath.Join(include, "lockstep_fences.h"),
	}
	for _, function := range stringFunctions {
		flags = append(flags, "-fno-builtin-"+function)
	}
	if c.language == C {
		flags = append(flags, "-fexceptions") // so that pthread_exit runs cleanup handlers by unwinding
	}
	if !c.isClang() {
		return append(flags, "--param=tsan-distinguish-volatile=1", "-Wno-tsan")
	}
	if runtime.GOARCH == "amd64" {
		flags = append(flags, "-mcx16") // or atomics of 16 bytes go to a library, unseen
	}
	// Clang leaves out accesses to a local that it believes no other thread can reach, and is wrong about
	// the members of a shared one. This makes it give up, and take every local for shared.
	flags = append(flags, "-mllvm", "-capture-tracking-max-uses-to-explore=0")
	return append(flags, "-mllvm", "-tsan-distinguish-volatile=1", "-fno-sanitize-link-runtime", "-Qunused-arguments")
}
