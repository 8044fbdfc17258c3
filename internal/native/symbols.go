package native

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/search"
)

// A module is a program or a library, as it lies in a process.
type module struct {
	bias, start, end uint64
	path             string
}

func (m module) has(address uint64) bool { return m.start <= address && address < m.end }

// symbols names the addresses of a process. What cannot be read is left without a name.
type symbols struct {
	modules []module
	files   map[string]*objectFile
}

type objectFile struct {
	debug     *dwarf.Data
	units     map[dwarf.Offset]*unit
	variables []elf.Symbol
	known     map[uint64]call
	// imports and exports are the names of its dynamic symbols.
	imports, exports []string
}

func (s *symbols) add(loaded module) {
	if !slices.Contains(s.modules, loaded) {
		s.modules = append(s.modules, loaded)
	}
}

// find returns the file that has an address, or nil, and the address as that file gives it.
func (s *symbols) find(address uint64) (*objectFile, uint64) {
	for _, each := range slices.Backward(s.modules) {
		if each.has(address) {
			return s.fileOf(each), address - each.bias
		}
	}
	return nil, 0
}

func (s *symbols) fileOf(loaded module) *objectFile {
	if s.files == nil {
		s.files = map[string]*objectFile{}
	}
	if s.files[loaded.path] == nil {
		s.files[loaded.path] = readObjectFile(loaded.path)
	}
	return s.files[loaded.path]
}

func readObjectFile(path string) *objectFile {
	read := &objectFile{units: map[dwarf.Offset]*unit{}, known: map[uint64]call{}}
	file, err := elf.Open(path)
	if err != nil {
		return read
	}
	defer file.Close() //nolint:errcheck // it is only read
	read.debug, _ = file.DWARF()
	all, _ := file.Symbols()
	read.variables = slices.DeleteFunc(all, func(symbol elf.Symbol) bool {
		return elf.ST_TYPE(symbol.Info) != elf.STT_OBJECT
	})
	dynamic, _ := file.DynamicSymbols()
	for _, symbol := range dynamic {
		if symbol.Section == elf.SHN_UNDEF {
			read.imports = append(read.imports, symbol.Name)
		} else {
			read.exports = append(read.exports, symbol.Name)
		}
	}
	return read
}

// toolchainFile matches the source of the standard libraries and of gtest, which say nothing of the user's program.
var toolchainFile = regexp.MustCompile(
	`/include/(.*/)?c\+\+/|/lib/(gcc|clang|llvm-\d+)/|/include/(.*/)?bits/|/libstdc\+\+-v3/|/gtest/|/googletest/`)

// frames returns the user's, innermost first, given return addresses.
func (s *symbols) frames(stack []uint64) (frames []search.Frame) {
	const most = 8
	for _, address := range stack {
		if len(frames) >= most {
			break
		}
		frames = append(frames, s.callAt(address).users...)
	}
	return frames
}

// passesThrough reports whether a stack has a frame in a file whose name has a suffix.
func (s *symbols) passesThrough(stack []uint64, suffix string) bool {
	isInFile := func(frame search.Frame) bool { return strings.HasSuffix(frame.File, suffix) }
	return slices.ContainsFunc(stack, func(address uint64) bool {
		return slices.ContainsFunc(s.callAt(address).all, isInFile)
	})
}

// A call has several frames if functions are inlined there.
type call struct{ all, users []search.Frame }

func (s *symbols) callAt(returnAddress uint64) call {
	file, offset := s.find(returnAddress - 1)
	if file == nil || file.debug == nil {
		return call{}
	}
	if _, known := file.known[offset]; !known {
		all := file.framesAt(offset)
		file.known[offset] = call{all, slices.DeleteFunc(slices.Clone(all), func(frame search.Frame) bool {
			return frame.Line == 0 || toolchainFile.MatchString(frame.File)
		})}
	}
	return file.known[offset]
}

func (f *objectFile) framesAt(address uint64) []search.Frame {
	reader := f.debug.Reader()
	entry, err := reader.SeekPC(address)
	if err != nil {
		return nil
	}
	if f.units[entry.Offset] == nil {
		f.units[entry.Offset] = readUnit(f.debug, reader, entry)
	}
	return f.units[entry.Offset].framesAt(address)
}

// nameOr names the global variable at an address, or returns otherwise.
func (s *symbols) nameOr(address uint64, otherwise string) string {
	file, offset := s.find(address)
	if file == nil {
		return otherwise
	}
	for _, variable := range file.variables {
		switch into := offset - variable.Value; {
		case into == 0 && variable.Size > 0:
			return plainName(variable.Name)
		case into < variable.Size:
			return fmt.Sprint(plainName(variable.Name), "+", into)
		}
	}
	return otherwise
}

var lengthPrefix = regexp.MustCompile(`[1-9]\d*`)

// plainName returns the last identifier of a mangled name, in which each follows its length.
func plainName(symbol string) string {
	name := symbol
	for rest := symbol; len(symbol) > 2 && symbol[:2] == "_Z"; {
		digits := lengthPrefix.FindStringIndex(rest)
		if digits == nil {
			break
		}
		length, _ := strconv.Atoi(rest[digits[0]:digits[1]])
		if rest = rest[digits[1]:]; length > len(rest) {
			break
		}
		name, rest = rest[:length], rest[length:]
	}
	return name
}
