package native

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var (
	gcc   = flag.String("gcc", "g++", "the GCC to test with")
	clang = flag.String("clang", "clang++", "the Clang to test with")

	buildFolder string
	built       = map[string]string{}
)

func TestMain(m *testing.M) {
	var err error
	if buildFolder, err = os.MkdirTemp("", "lockstep-native"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildFolder) //nolint:errcheck // it is temporary
	m.Run()
}

// build returns a C++ program, which tests that run one after another share.
func build(t testing.TB, compiler string, arguments ...string) string {
	t.Helper()
	if _, isTest := t.(*testing.T); isTest && os.Getenv("LOCKSTEP_LONG") != "1" {
		t.Skip("set LOCKSTEP_LONG=1")
	}
	if _, err := exec.LookPath(compiler); err != nil || supported() != nil {
		t.Skip("needs Linux and " + compiler)
	}
	key := fmt.Sprint(compiler, arguments)
	if built[key] != "" {
		return built[key]
	}
	program := filepath.Join(buildFolder, fmt.Sprint("program", len(built)))
	arguments = append([]string{compiler, "-std=c++20", "-Wall", "-Werror", "-o", program}, arguments...)
	command, err := Compile(t.Context(), CXX, arguments, func(warning string) { t.Error(warning) })
	if err != nil {
		t.Fatal(err)
	}
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	built[key] = program
	return program
}
