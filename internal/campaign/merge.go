package campaign

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Merge joins the campaigns in or below paths, and saves the result in out unless that is empty.
// A shard that is found twice counts once, and whatever cannot be read becomes a doubt.
// Without out, the summary's files are paths into the shards' own folders.
func Merge(paths []string, out string) (Summary, error) {
	var output *folder
	if out != "" {
		var err error
		output, err = openOutput(out)
		if err != nil {
			return Summary{}, err
		}
		defer output.unlock()
	}
	sources, doubts, err := collect(paths, out)
	if err != nil {
		return Summary{}, err
	}
	examples := chooseExamples(sources)
	for _, name := range slices.Sorted(maps.Keys(examples)) {
		if lost := examples[name]; lost.err != nil && lost.Status != Fixed {
			doubts = append(doubts, fmt.Sprintf("a shard has lost one of its cases: %v", lost.err))
		}
	}
	shards, inputs := make([]ShardRecord, len(sources)), map[string]keptInputs{}
	for index, each := range sources {
		shards[index] = each.ShardRecord
		if _, read := inputs[each.folder]; read {
			continue
		}
		if inputs[each.folder], err = loadInputs(each.folder); err != nil {
			doubts = append(doubts, err.Error())
		}
	}
	summary := summarize(shards, true, doubts)
	if output == nil {
		summary.relocate(examples)
		return summary, nil
	}
	var inOrder []keptInputs
	for _, folder := range slices.Sorted(maps.Keys(inputs)) {
		inOrder = append(inOrder, inputs[folder])
	}
	if err := output.saveInputs(joinInputs(inOrder...)); err != nil {
		return summary, err
	}
	return summary, saveMerged(summary, examples, output)
}

func openOutput(out string) (*folder, error) {
	earlier, err := loadSummary(out)
	if err != nil {
		return nil, err
	}
	if earlier != nil && !earlier.Merged {
		return nil, fmt.Errorf("%s holds a campaign, which the merge would overwrite: give another --out", out)
	}
	return openFolder(out)
}

// collect returns the latest record of each shard, in order.
func collect(paths []string, out string) (sources []source, doubts []string, err error) {
	for _, path := range paths {
		found, skipped := discover(path, out)
		onlyOutput := !slices.ContainsFunc(found, func(each source) bool { return each.origin != outputMerge })
		if onlyOutput && len(found) > 0 && sameFolder(path, out) {
			return nil, nil, fmt.Errorf("%s is both merged and merged into: give another --out", path)
		}
		if onlyOutput && len(found) > 0 {
			skipped = append(skipped, path+" holds no campaign")
		}
		sources = append(sources, found...)
		doubts = append(doubts, skipped...)
	}
	sources, earlierDoubts := withoutOutdated(sources)
	if len(sources) == 0 {
		return nil, nil, fmt.Errorf("no campaign to merge: %s", strings.Join(doubts, "; "))
	}
	doubts = append(doubts, earlierDoubts...)
	slices.Sort(doubts)
	return withoutRepeats(sources), slices.Compact(doubts), nil
}

// withoutOutdated drops the records of earlier merges that have nothing to add to the shards' own.
// An earlier merge must neither hide that a shard is gone, nor take that shard's failures with it.
func withoutOutdated(sources []source) (kept []source, doubts []string) {
	own := slices.DeleteFunc(slices.Clone(sources), func(each source) bool { return each.origin != ownFolder })
	for _, each := range sources {
		if each.origin != ownFolder && slices.ContainsFunc(own, each.isReplacedBy) {
			continue
		}
		shardIsGone := !slices.ContainsFunc(own, func(other source) bool { return other.Shard == each.Shard })
		if each.origin == outputMerge && !slices.ContainsFunc(each.Failures, each.isOpen) {
			continue
		}
		if each.origin == outputMerge || each.origin == nestedMerge && shardIsGone {
			doubts = append(doubts, fmt.Sprintf("a run of shard %s with seed %d is left only in the earlier merge %s: "+
				"delete that folder to leave the run out", each.Shard, each.Seed, each.folder))
		}
		doubts = append(doubts, each.doubts...)
		kept = append(kept, each)
	}
	return kept, doubts
}

// isReplacedBy reports whether a shard's own record makes this one, from an earlier merge, needless.
func (s source) isReplacedBy(own source) bool {
	if own.Shard != s.Shard || own.Seed != s.Seed {
		return false
	}
	isCopy := own.Runs == s.Runs && own.Build == s.Build && own.NextCase == s.NextCase && own.Seconds == s.Seconds
	// Any other merge may be of another folder with the same seed, which withoutRepeats allows for.
	hasMovedOn := own.Runs > s.Runs || own.Runs == s.Runs && !s.Finished && own.Build == s.Build
	return isCopy || s.origin == outputMerge && hasMovedOn
}

// isOpen is false of a failure that was dismissed by deleting its case.
func (s source) isOpen(failure Failure) bool {
	_, err := os.Stat(filepath.Join(s.folder, failure.File))
	return failure.Status == Open && !os.IsNotExist(err)
}

// withoutRepeats sorts sources, and counts each shard and seed once, by its latest
// record. Another may be no copy but a run of its own, so the suites and the
// failures that only that one has are kept.
func withoutRepeats(sources []source) (kept []source) {
	identity := func(a, b source) int {
		return cmp.Or(a.Count-b.Count, a.Index-b.Index, cmp.Compare(a.Seed, b.Seed))
	}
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
				return slices.ContainsFunc(later.Suites, func(other SuiteTotal) bool {
					return other.Name == suite.Name
				})
			})
			each.Failures = slices.DeleteFunc(each.Failures, func(failure Failure) bool {
				return slices.ContainsFunc(later.Failures, func(other Failure) bool {
					// A fix speaks only for the build that the failure was last seen with.
					isFixed := other.Status == Fixed && other.Build == failure.Build
					isAsGrave := other.Status == Open || other.Status == failure.Status
					return other.File == failure.File && (isFixed || isAsGrave)
				})
			})
		}
		if !repeated || len(each.Suites)+len(each.Failures) > 0 {
			kept = append(kept, each)
		}
	}
	return kept
}

// An example is one shard's case of a failure.
type example struct {
	Failure
	path    string
	content []byte
	// err is why the case could not be read.
	err error
}

// isBetterThan puts a graver status first, then a case that can be read, then a smaller one.
func (e example) isBetterThan(other example) bool {
	if e.Status == other.Status && (e.err == nil) != (other.err == nil) {
		return e.err == nil
	}
	return compareExamples(e.Failure, other.Failure) < 0
}

// chooseExamples finds the best case of each failure, by its file, and makes every shard describe that one.
func chooseExamples(sources []source) map[string]example {
	best := map[string]example{}
	for _, each := range sources {
		for _, failure := range each.Failures {
			candidate := example{Failure: failure, path: filepath.Join(each.folder, failure.File)}
			candidate.content, candidate.err = readRegularFile(candidate.path)
			if chosen, seen := best[failure.File]; !seen || candidate.isBetterThan(chosen) {
				best[failure.File] = candidate
			}
		}
	}
	for _, each := range sources {
		for index, failure := range each.Failures {
			// A shard that has cleared a failure must not get it back from this merge in a later one.
			if chosen := best[failure.File]; chosen.Status == failure.Status {
				each.Failures[index] = chosen.Failure
				each.Failures[index].Count = failure.Count
				each.Failures[index].Build = failure.Build
			}
		}
	}
	return best
}

func readRegularFile(path string) ([]byte, error) {
	if err := refuseIrregular(path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func (s *Summary) relocate(examples map[string]example) {
	for index := range s.Groups {
		group := &s.Groups[index]
		group.File = examples[group.File].path
		for index, failure := range group.Failures {
			group.Failures[index].File = examples[failure.File].path
		}
	}
}

func saveMerged(summary Summary, examples map[string]example, output *folder) error {
	for name, each := range examples {
		if each.err != nil {
			continue
		}
		if err := output.write(name, each.content); err != nil {
			return err
		}
	}
	return output.save(summary)
}
