package campaign

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/guide"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/internal/worker"
)

// guidance is what steers one suite's ordinary cases. The supervisor's mutex guards it.
type guidance struct {
	corpus guide.Corpus
	// inherited has the inputs of earlier runs that this one has yet to learn from. The first few are being run.
	inherited []search.Input
	handedOut int
}

// isGuided reports whether a variant's cases are planned by what earlier ones reached.
func isGuided(variant worker.Variant) bool { return !variant.Large && !variant.Real }

// inheritInputs takes up those of this folder and of the one to inherit from.
func (s *supervisor) inheritInputs() error {
	folders := []string{s.Folder}
	if s.Inherit != "" {
		if summary, err := loadSummary(s.Inherit); summary == nil {
			return cmp.Or(err, fmt.Errorf("%s holds no campaign to inherit from", s.Inherit))
		}
		folders = append(folders, s.Inherit)
	}
	var all []keptInputs
	for _, folder := range folders {
		kept, err := loadInputs(folder)
		if err != nil {
			return err
		}
		for _, each := range s.Suites {
			if _, err := decodeInputs(each, kept); err != nil {
				return damagedInputs(filepath.Join(folder, inputsFile), err)
			}
		}
		all = append(all, kept)
	}
	s.otherInputs, s.guidance = joinInputs(all...), map[string]*guidance{}
	for _, each := range s.Suites {
		inherited, _ := decodeInputs(each, s.otherInputs) // they were checked above
		s.guidance[each.Name] = &guidance{inherited: inherited}
		delete(s.otherInputs.Suites, each.Name)
	}
	return nil
}

func decodeInputs(of suite.Suite, kept keptInputs) (inputs []search.Input, err error) {
	for index, text := range kept.Suites[of.Name] {
		input := of.New()
		if err := casefile.DecodeInput(text, input); err != nil {
			return nil, fmt.Errorf("input %d of suite %s: %w", index, of.Name, err)
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

// next plans the case of a seed. Inherited inputs come first.
func (g *guidance) next(seed uint64) guide.Plan {
	if g.handedOut == len(g.inherited) {
		return g.corpus.Next(seed)
	}
	g.handedOut++
	return guide.Plan{Seed: seed, Parent: g.inherited[g.handedOut-1]}
}

// request carries a batch's plans out. It leaves fresh inputs to the worker.
func (s *supervisor) request(of *batch) (worker.Request, error) {
	request := worker.Request{Variant: of.variant, Guided: isGuided(of.variant)}
	generator, err := driverFor(s.Suites, of.variant)
	if err != nil {
		return request, err
	}
	of.inputs = make([]search.Input, len(of.plans))
	for index, plan := range of.plans {
		var encoded []byte
		if plan.Parent != nil {
			if of.inputs[index], err = plan.Input(generator.Generate); err == nil {
				encoded, err = json.Marshal(of.inputs[index])
			}
		}
		if err != nil {
			return request, err
		}
		request.Seeds, request.Inputs = append(request.Seeds, plan.Seed), append(request.Inputs, encoded)
	}
	return request, nil
}

// learn takes in a case of a batch that held.
func (s *supervisor) learn(ran *batch, index int, reply worker.Reply) {
	if !isGuided(ran.variant) || reply.Schedules == 0 {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	g, input := s.guidance[ran.variant.Suite], ran.inputs[index]
	if at := slices.Index(g.inherited[:g.handedOut], input); at >= 0 {
		g.inherited, g.handedOut = slices.Delete(g.inherited, at, at+1), g.handedOut-1
	}
	g.corpus.Learn(reply.Features, reply.Steps/reply.Schedules, func() search.Input {
		if input == nil {
			generated, _ := s.generate(ran.variant, ran.plans[index].Seed) // the worker has just done the same
			input = generated.Input
		}
		return input
	})
}

// shares gives each suite's part of the time. The caller holds the mutex.
func (s *supervisor) shares() map[string]float64 {
	var corpora []*guide.Corpus
	for _, each := range s.Suites {
		corpora = append(corpora, &s.guidance[each.Name].corpus)
	}
	shares := map[string]float64{}
	for index, share := range guide.Shares(corpora) {
		shares[s.Suites[index].Name] = share
	}
	return shares
}

// saveInputs writes what is kept now, with whatever was inherited and has not been run.
func (s *supervisor) saveInputs() error {
	lists := map[string][2][]search.Input{}
	s.locked(func() {
		for name, each := range s.guidance {
			lists[name] = [...][]search.Input{each.corpus.Inputs(), slices.Clone(each.inherited)}
		}
	})
	current := keptInputs{Suites: maps.Clone(s.otherInputs.Suites)}
	unrun := keptInputs{Suites: map[string][]json.RawMessage{}}
	for name, list := range lists {
		current.Suites[name], unrun.Suites[name] = encodeInputs(list[0]), encodeInputs(list[1])
	}
	return s.folder.saveInputs(joinInputs(current, unrun))
}

func encodeInputs(inputs []search.Input) (encoded []json.RawMessage) {
	for _, input := range inputs[:min(len(inputs), mostKept)] {
		text, _ := json.Marshal(input) // an input is plain data
		encoded = append(encoded, text)
	}
	return encoded
}
