package campaign

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// source is a shard's record and the folder that holds its cases.
type source struct {
	ShardRecord
	folder string
}

// Merge joins the campaigns in or below paths, and saves the result in out
// unless that is empty. A shard that is found twice counts once. Without out,
// the summary's files are paths into the shards' own folders.
func Merge(paths []string, out string) (Summary, error) {
	sources, doubts, err := collect(paths, out)
	if err != nil {
		return Summary{}, err
	}
	shards := make([]ShardRecord, len(sources))
	for index, each := range sources {
		if first := sources[0]; each.Count != first.Count {
			return Summary{}, fmt.Errorf("%s is shard %s and %s is shard %s: they are not parts of one campaign", first.folder, first.Shard, each.folder, each.Shard)
		}
		shards[index] = each.ShardRecord
	}
	origins := chooseExamples(sources)
	summary := summarize(shards, true, doubts)
	if out == "" {
		summary.relocate(origins)
		return summary, nil
	}
	return summary, saveMerged(summary, origins, out)
}

// collect returns the latest record of each shard, in order.
func collect(paths []string, out string) (sources []source, doubts []string, err error) {
	for _, path := range paths {
		found, err := findSources(path, out)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
		if len(found) == 0 {
			doubts = append(doubts, path+" holds no campaign")
		}
		sources = append(sources, found...)
	}
	if len(sources) == 0 {
		return nil, nil, fmt.Errorf("no campaign to merge: there is no %s in or below %s", summaryFile, strings.Join(paths, ", "))
	}
	return withoutRepeats(sources), doubts, nil
}

// withoutRepeats sorts sources, and counts each shard and seed once, by its latest
// record. Another may be no copy but a run of its own, so the suites and the
// failures that only that one has are kept.
func withoutRepeats(sources []source) (kept []source) {
	identity := func(a, b source) int { return cmp.Or(a.Count-b.Count, a.Index-b.Index, cmp.Compare(a.Seed, b.Seed)) }
	slices.SortStableFunc(sources, func(a, b source) int {
		return cmp.Or(identity(a, b), b.Runs-a.Runs, cmp.Compare(b.Seconds, a.Seconds))
	})
	for _, each := range sources {
		repeated := false
		for _, later := range slices.Backward(kept) {
			if identity(each, later) != 0 {
				break
			}
			repeated = true
			each.Suites = slices.DeleteFunc(each.Suites, func(suite SuiteTotal) bool {
				return slices.ContainsFunc(later.Suites, func(other SuiteTotal) bool { return other.Name == suite.Name })
			})
			each.Failures = slices.DeleteFunc(each.Failures, func(failure Failure) bool {
				return slices.ContainsFunc(later.Failures, func(other Failure) bool {
					// A fix speaks only for the build that the failure was last seen with.
					return other.File == failure.File && (other.Status != Fixed || other.Build == failure.Build)
				})
			})
		}
		if !repeated || len(each.Suites)+len(each.Failures) > 0 {
			kept = append(kept, each)
		}
	}
	return kept
}

// findSources reads the campaign at path, or else those in the folders below
// it. Below path it passes over earlier merges, which could hide that a shard is gone.
func findSources(path, out string) (sources []source, err error) {
	if filepath.Base(path) == summaryFile {
		path = filepath.Dir(path)
	}
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s: not a campaign folder", path)
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		folder := filepath.Join(path, name)
		if err != nil || !entry.IsDir() {
			return err
		}
		summary, err := loadSummary(folder)
		if err != nil || summary == nil || summary.Merged && (name != "." || sameFolder(folder, out)) {
			return err
		}
		for _, shard := range summary.Shards {
			sources = append(sources, source{shard, folder})
		}
		return fs.SkipDir
	})
	if len(sources) == 0 && err == nil && sameFolder(path, out) {
		err = fmt.Errorf("%s is both merged and merged into: give another --out", path)
	}
	return sources, err
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// chooseExamples finds where the best case of each failure is, and makes every shard describe that one.
func chooseExamples(sources []source) (origins map[string]string) {
	origins, best := map[string]string{}, map[string]Failure{}
	for _, each := range sources {
		for _, failure := range each.Failures {
			if chosen, seen := best[failure.File]; !seen || compareExamples(failure, chosen) < 0 {
				best[failure.File], origins[failure.File] = failure, filepath.Join(each.folder, failure.File)
			}
		}
	}
	for _, each := range sources {
		for index, failure := range each.Failures {
			each.Failures[index] = best[failure.File]
			each.Failures[index].Count = failure.Count
		}
	}
	return origins
}

func (s *Summary) relocate(origins map[string]string) {
	for index := range s.Groups {
		group := &s.Groups[index]
		group.File = origins[group.File]
		for index, failure := range group.Failures {
			group.Failures[index].File = origins[failure.File]
		}
	}
}

func saveMerged(summary Summary, origins map[string]string, out string) error {
	if earlier, err := loadSummary(out); err != nil {
		return err
	} else if earlier != nil && !earlier.Merged {
		return fmt.Errorf("%s holds a campaign, which the merge would overwrite: give another --out", out)
	}
	folder, err := openFolder(out)
	if err != nil {
		return err
	}
	defer folder.unlock()
	for name, origin := range origins {
		content, err := os.ReadFile(origin)
		if err != nil {
			return fmt.Errorf("a shard has lost one of its cases: %w", err)
		}
		if err := folder.write(name, content); err != nil {
			return err
		}
	}
	return folder.save(summary)
}
