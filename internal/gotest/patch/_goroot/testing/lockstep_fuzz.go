package testing

import (
	"internal/lockstep/gotest/fuzzing"
	"internal/lockstep/gotest/handover"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
)

// lockstepReadCorpus reads testdata only in a run that may use it.
func (f *F) lockstepReadCorpus(folder string, types []reflect.Type) ([]corpusEntry, error) {
	if runtime.LockstepSetup().Arguments != "" {
		return nil, nil
	}
	return f.fstate.deps.ReadCorpus(folder, types)
}

// lockstepPickArguments leaves a target that is being fuzzed with one entry in its corpus.
func (f *F) lockstepPickArguments(types []reflect.Type) {
	setup := runtime.LockstepSetup()
	if !setup.Fuzz {
		if len(f.corpus) == 0 {
			runtime.LockstepTell(handover.Skipped, handover.Unseeded, "")
		}
		f.corpus = slices.DeleteFunc(f.corpus, func(entry corpusEntry) bool {
			return lockstepOmits(f.name + "/" + filepath.Base(entry.Path))
		})
		return
	}
	var values []any
	for _, argument := range fuzzing.ParseArguments(setup.Arguments) {
		values = append(values, argument.Value().Interface())
	}
	if values == nil {
		values = f.lockstepTellSeeds(types)
	}
	if f.fstate.deps.CheckCorpus(values, types) != nil {
		runtime.LockstepTell(handover.Stuck, "takes arguments of other types than those of the case", "")
	}
	f.corpus = []corpusEntry{{Path: "fuzzed", Values: values}}
}

// lockstepIsFuzzed is true of the one call of a target that is being fuzzed.
func (c *common) lockstepIsFuzzed() bool { return c.level == 2 && runtime.LockstepSetup().Fuzz }

// lockstepTellSeeds returns the first. A target that has none starts from zeros.
func (f *F) lockstepTellSeeds(types []reflect.Type) []any {
	offered := handover.Draw{Offers: len(f.corpus) > 0}
	if len(f.corpus) == 0 {
		f.corpus = make([]corpusEntry, 1)
		for _, each := range types {
			f.corpus[0].Values = append(f.corpus[0].Values, reflect.Zero(each).Interface())
		}
	}
	for _, entry := range f.corpus {
		var arguments fuzzing.Arguments
		for _, value := range entry.Values {
			arguments = append(arguments, fuzzing.ArgumentOf(reflect.ValueOf(value)))
		}
		runtime.LockstepAsk(handover.Seeds, arguments.String(), offered)
	}
	return f.corpus[0].Values
}
