package capture

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/formats/jsonscan"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

const (
	namesKey = "callable_id_to_name"
	// kernelLevel marks a name_map of kernels. One of a higher level numbers whole programs.
	kernelLevel = 2
)

// Name returns what a task's kernels for those types of core are called, or "".
func (c *Capture) Name(task int32, on ...CoreType) string {
	if task == NoTask {
		return ""
	}
	described := &c.Deps.Tasks[task]
	if described.Name != "" {
		return described.Name
	}
	var names []string
	for slot, kernel := range described.kernels {
		name := c.kernelNames[kernel]
		if name != "" && slices.Contains(on, slotTypes[slot]) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, "+")
}

// readNames reads name_map files. A name decides no verdict, so a bad file only adds to NameProblems.
func (c *Capture) readNames(files []candidate) {
	c.kernelNames = map[int32]string{}
	disputed := map[int32]bool{}
	for _, file := range files {
		names, err := file.kernelNames()
		if err != nil {
			c.NameProblems = append(c.NameProblems, fmt.Sprintf("a name_map was not used: %v", err))
			continue
		}
		for kernel, name := range names {
			if earlier, named := c.kernelNames[kernel]; named && earlier != name {
				disputed[kernel] = true
			}
			c.kernelNames[kernel] = name
		}
	}
	if len(disputed) > 0 {
		// They are probably of different programs, so even a name that only one gives may be wrong.
		c.kernelNames = nil
		c.NameProblems = append(c.NameProblems, fmt.Sprintf(
			"the name_map files in %s disagree on kernel %d, so none was used",
			filepath.Dir(files[0].path), slices.Min(slices.Collect(maps.Keys(disputed)))))
	}
}

func (c candidate) kernelNames() (map[int32]string, error) {
	if c.err != nil {
		return nil, c.err
	}
	file, err := textfile.Read(c.path)
	if err != nil {
		return nil, err
	}
	return parseNames(file)
}

// parseNames reads a name_map, whose names are under namesKey or, as people write them, at the top.
func parseNames(file *textfile.File) (map[int32]string, error) {
	keys, err := jsonscan.Keys(file, namesKey)
	if err != nil {
		return nil, err
	}
	scanner := jsonscan.New(file)
	if len(keys) == 0 {
		names := readNameTable(scanner)
		if len(names) == 0 {
			scanner.Failf(0, "expected %q, or kernel ids as keys", namesKey)
		}
		return names, scanner.Finish()
	}
	var names map[int32]string
	for key := range scanner.Object(namesKey, "level") {
		start := scanner.Offset()
		switch {
		case scanner.Null():
		case key == namesKey:
			names = readNameTable(scanner)
		case scanner.Int("a level", 0, math.MaxInt32) != kernelLevel:
			scanner.Failf(start, "only level %d names kernels", kernelLevel)
		}
	}
	return names, scanner.Finish()
}

func readNameTable(scanner *jsonscan.Scanner) map[int32]string {
	names := map[int32]string{}
	for key := range scanner.Members() {
		start := scanner.Offset()
		kernel, err := strconv.ParseUint(string(key), 10, 31)
		if err != nil {
			scanner.Skip() // an unknown field
			continue
		}
		if _, repeated := names[int32(kernel)]; repeated {
			scanner.Failf(start, "kernel %d is named twice", kernel)
		}
		if !scanner.Null() {
			names[int32(kernel)] = string(scanner.Text("a kernel's name"))
		}
	}
	return names
}
