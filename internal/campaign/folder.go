package campaign

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// The layout of a campaign folder. Raise folderVersion when an older lockstep would misread it.
const (
	folderVersion = 1
	summaryFile   = "summary.json"
	junitFile     = "junit.xml"
	markdownFile  = "summary.md"
	inputsFile    = "inputs.json"
	casesFolder   = "cases"
)

// folder is a campaign folder that this process alone may write to.
type folder struct {
	path   string
	unlock func()
}

// openFolder creates and locks a folder, and checks that it can be written before any work depends on that.
func openFolder(path string) (*folder, error) {
	if err := os.MkdirAll(filepath.Join(path, casesFolder), 0o777); err != nil {
		return nil, explainUnwritable(path, err)
	}
	unlock, err := lockFolder(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// A run that was killed may have left a temporary file. Finding or removing one is not worth failing for.
	for _, name := range []string{
		"." + summaryFile, "." + junitFile, "." + markdownFile, "." + inputsFile, casesFolder + "/.*.json",
	} {
		leftovers, _ := fs.Glob(os.DirFS(path), name+".*.tmp")
		for _, leftover := range leftovers {
			_ = os.Remove(filepath.Join(path, leftover))
		}
	}
	for _, each := range []string{path, filepath.Join(path, casesFolder)} {
		probe, err := os.CreateTemp(each, "."+summaryFile+".*.tmp")
		if err == nil {
			err = errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
		if err != nil {
			unlock()
			return nil, explainUnwritable(each, err)
		}
	}
	return &folder{path, unlock}, nil
}

func explainUnwritable(path string, err error) error {
	return fmt.Errorf("cannot write to the folder %s: %w", path, explainFullDisk(err))
}

func (f *folder) write(name string, content []byte) error {
	return explainFullDisk(atomicfile.Write(filepath.Join(f.path, name), content))
}

func explainFullDisk(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("the disk is full: %w\n"+
			"What was saved before is intact: free some space and run the same command again", err)
	}
	return err
}

// save writes the state first: the other two files are only views of it.
func (f *folder) save(summary Summary) error {
	state, err := json.MarshalIndent(summary, "", "  ")
	if err != nil {
		return err
	}
	xml, err := summary.junit()
	if err != nil {
		return err
	}
	if err := f.write(summaryFile, append(state, '\n')); err != nil {
		return err
	}
	if err := f.write(junitFile, xml); err != nil {
		return err
	}
	return f.write(markdownFile, summary.markdown())
}

// refuseIrregular keeps a reader from waiting for ever on a pipe or a device.
func refuseIrregular(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s: not a regular file", path)
	}
	return nil
}

// loadSummary reads a folder's summary. It returns nil if there is none.
func loadSummary(folderPath string) (*Summary, error) {
	path := filepath.Join(folderPath, summaryFile)
	if err := refuseIrregular(path); err != nil {
		return nil, err
	}
	file, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var summary Summary
	err = json.Unmarshal(file.Text, &summary)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, file.Errorf(int(syntax.Offset), "damaged: %v", err)
	}
	if summary.Version > folderVersion {
		return nil, fmt.Errorf("%s: the campaign has version %d, and this lockstep reads only up to %d",
			file.Path, summary.Version, folderVersion)
	}
	if err == nil {
		err = summary.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: not a campaign summary: %w", file.Path, err)
	}
	return &summary, nil
}

func (s *Summary) validate() error {
	if s.Version < 1 || len(s.Shards) == 0 {
		return errors.New(`it needs "version" and "shards"`)
	}
	for _, shard := range s.Shards {
		if !shard.valid() {
			return fmt.Errorf("there is no shard %s", shard.Shard)
		}
		for _, failure := range shard.Failures {
			if failure.File != failure.caseFile() {
				return fmt.Errorf("the file %q should be %q", failure.File, failure.caseFile())
			}
			if failure.Status != Open && failure.Status != Unsettled && failure.Status != Fixed {
				return fmt.Errorf("unknown status %q", failure.Status)
			}
		}
	}
	return nil
}
