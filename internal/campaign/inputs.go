package campaign

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/formats/textfile"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

// mostKept is how many of a suite's inputs a folder keeps.
const mostKept = 1000

// keptInputs is inputs.json: for each suite, the inputs that reached something rare, the most promising first.
// What they reached is not stored, since that changes with the build. A run learns it by running them again.
type keptInputs struct {
	Suites map[string][]json.RawMessage `json:"suites"`
}

// loadInputs reads a folder's inputs. One without the file has none.
func loadInputs(folderPath string) (keptInputs, error) {
	path := filepath.Join(folderPath, inputsFile)
	if err := refuseIrregular(path); err != nil {
		return keptInputs{}, err
	}
	file, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return keptInputs{}, nil
	}
	var kept keptInputs
	if err == nil {
		// Unmarshal goes first, since it also refuses what follows the value.
		err = cmp.Or(json.Unmarshal(file.Text, new(json.RawMessage)), casefile.DecodeStrictly(file.Text, &kept))
	}
	if err == nil && kept.Suites == nil {
		err = errors.New(`it needs "suites"`)
	}
	if err != nil {
		return keptInputs{}, damagedInputs(path, err)
	}
	return kept, nil
}

func damagedInputs(path string, cause error) error {
	return fmt.Errorf("%s cannot be used: %w; it only guides the search, so it is safe to delete", path, cause)
}

// joinInputs takes from each in turn, so that the best of all are kept, and each only once.
func joinInputs(all ...keptInputs) keptInputs {
	joined := keptInputs{Suites: map[string][]json.RawMessage{}}
	seen := map[[2]string]bool{}
	for rank := range mostKept {
		for _, each := range all {
			for name, inputs := range each.Suites {
				if rank >= len(inputs) || len(joined.Suites[name]) == mostKept {
					continue
				}
				compact, _ := json.Marshal(inputs[rank]) // it was read as JSON
				if key := [2]string{name, string(compact)}; !seen[key] {
					seen[key], joined.Suites[name] = true, append(joined.Suites[name], compact)
				}
			}
		}
	}
	return joined
}

func (f *folder) saveInputs(kept keptInputs) error {
	if len(kept.Suites) == 0 {
		return nil
	}
	content, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	return f.write(inputsFile, append(content, '\n'))
}
