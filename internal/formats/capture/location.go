package capture

import (
	"github.com/lockstep/lockstep/internal/formats/dag"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// Limits bounds the graph of a capture.
var Limits = dag.Limits{Nodes: dag.MaxCaptureNodes, Edges: dag.MaxCaptureEdges}

// Location is one device's capture, or a place that may hold one.
type Location struct {
	// Path is the records if they were found, and otherwise the file or folder that Err is about.
	Path string
	// Deps and Records name the two files. They may be empty if Err is set.
	Deps, Records string
	// Err says why there is no pair of files to read.
	Err error

	names []candidate
}

// Files returns every file that Read reads.
func (l Location) Files() []string {
	files := []string{l.Deps, l.Records}
	for _, file := range l.names {
		files = append(files, file.path)
	}
	return files
}

// Read reads both files, and the names beside them.
func (l Location) Read() (*Capture, error) {
	if l.Err != nil {
		return nil, l.Err
	}
	file, err := textfile.Read(l.Records)
	if err != nil {
		return nil, err
	}
	records, err := ParseRecords(file)
	if err != nil {
		return nil, err
	}
	file, err = textfile.Read(l.Deps)
	if err != nil {
		return nil, err
	}
	deps, err := ParseDeps(file, Limits)
	if err != nil {
		return nil, err
	}
	read, err := Join(deps, records)
	if err != nil {
		return nil, err
	}
	read.readNames(l.names)
	return read, nil
}

// Skipped is a file or folder that was passed over: a repeat of another, or one that is unlikely to be a capture.
type Skipped struct {
	Path string `json:"path"`
	// Message starts with the path, and gives the reason.
	Message string `json:"message"`
}

// Found is the result of a search for captures.
type Found struct {
	Locations []Location
	Skipped   []Skipped
}

func (f *Found) fail(path string, err error) {
	f.Locations = append(f.Locations, Location{Path: path, Err: err})
}

func (f *Found) skip(path string, reason error) {
	f.Skipped = append(f.Skipped, Skipped{Path: path, Message: reason.Error()})
}
