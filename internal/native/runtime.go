package native

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/worker"
)

//go:embed cpp
var runtimeSource embed.FS

// runtimeMark is in every program that has the runtime. It is also how the runtime finds its channel.
const runtimeMark = "LOCKSTEP_NATIVE_CHANNEL"

const wholeRuntime = "runtime.cpp"

// runtimeFiles returns the runtime's source by name, with one file that includes the rest.
func runtimeFiles() (names []string, contents map[string][]byte) {
	contents = map[string][]byte{"libtsan.a": []byte("!<arch>\n")}
	names = []string{"libtsan.a"}
	// What is embedded can always be read.
	_ = fs.WalkDir(runtimeSource, "cpp", func(path string, entry fs.DirEntry, _ error) error {
		if name := strings.TrimPrefix(path, "cpp/"); !entry.IsDir() {
			names = append(names, name)
			contents[name], _ = runtimeSource.ReadFile(path)
			if filepath.Ext(name) == ".cpp" {
				contents[wholeRuntime] = fmt.Appendf(contents[wholeRuntime], "#include %q\n", name)
			}
		}
		return nil
	})
	return append(names, wholeRuntime), contents
}

// targetFlags are those of a command's that the runtime must be built with too.
func targetFlags(arguments []string) []string {
	return slices.DeleteFunc(slices.Clone(arguments), func(argument string) bool {
		name, _, hasValue := strings.Cut(argument, "=")
		return !hasValue || !slices.Contains([]string{"--target", "--sysroot", "--gcc-toolchain", "-stdlib"}, name)
	})
}

// unpack returns the folder, in the user's cache, that has the runtime for this compiler.
func (c compiler) unpack(arguments []string) (string, error) {
	names, contents := runtimeFiles()
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q", c.command, c.version, targetFlags(arguments))
	for _, name := range names {
		fmt.Fprintf(hash, "%q %q", name, contents[name])
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no place to keep the runtime: %w", err)
	}
	folder := filepath.Join(cache, "lockstep", "native", fmt.Sprintf("%.8x", hash.Sum(nil)))
	for _, name := range names {
		// A build system takes a header that is written again for a changed one.
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			continue
		}
		if err := atomicfile.Write(filepath.Join(folder, name), contents[name]); err != nil {
			return "", err
		}
	}
	return folder, nil
}

// buildRuntime returns the runtime's object file, which the first link makes while any others wait.
func (c compiler) buildRuntime(ctx context.Context, folder string, arguments []string) (string, error) {
	object := filepath.Join(folder, "runtime.o")
	lock := flock.New(filepath.Join(folder, "lock"))
	_ = lock.Lock()    // without locks, several links do the same work
	defer lock.Close() //nolint:errcheck // the lock ends with the process anyway
	if _, err := os.Stat(object); err == nil {
		return object, nil
	}
	unfinished := fmt.Sprint(object, ".", os.Getpid())
	defer os.Remove(unfinished) //nolint:errcheck // it is gone if all went well
	flags := append(targetFlags(arguments), "-std=c++17", "-O2", "-fPIE", "-fexceptions", "-U_FORTIFY_SOURCE",
		"-fvisibility=hidden", "-x", "c++", "-c", filepath.Join(folder, wholeRuntime), "-o", unfinished)
	if _, err := worker.Output(commandOf(ctx, c.command, flags...)); err != nil {
		return "", fmt.Errorf("%s cannot build lockstep's runtime, which needs C++17 and glibc: %w", c.command[0], err)
	}
	return object, os.Rename(unfinished, object)
}
