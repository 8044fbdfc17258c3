package guide

import (
	"math/rand/v2"
	"reflect"

	"github.com/lockstep/lockstep/internal/search"
)

// Inputs are varied by reflection, as they are shrunk, so a new suite needs no code for it. New values come
// from the same place in a second input, the donor. What the generator holds fixed therefore stays fixed.

// attempts is how often a change is tried before it is given up, since many make an input invalid.
const attempts = 8

// A Plan says how to make a case. Carrying it out does not touch the Corpus.
type Plan struct {
	Seed uint64
	// Parent is the kept input to start from, or nil for a fresh one.
	Parent search.Input
	// Witness, if not empty, leads the input to the feature that the case is for.
	Witness search.Schedule
	// With no changes, the parent gets more schedules.
	changes int
	// donor is nil for a fresh one.
	donor search.Input
}

// Input carries the plan out.
func (p Plan) Input(generate func(seed uint64) (search.Input, error)) (_ search.Input, err error) {
	if p.Parent == nil {
		return generate(p.Seed)
	}
	if p.donor == nil && p.changes > 0 {
		if p.donor, err = generate(p.Seed); err != nil {
			return nil, err
		}
	}
	input, random := p.Parent, varier{rand.New(rand.NewPCG(p.Seed, 1))}
	for range p.changes {
		for range attempts {
			varied, _ := reflect.TypeAssert[search.Input](random.vary(reflect.ValueOf(input), reflect.ValueOf(p.donor)))
			if !reflect.DeepEqual(varied, input) && varied.Validate() == nil {
				input = varied
				break
			}
		}
	}
	return input, nil
}

type varier struct{ *rand.Rand }

// vary returns value with one thing changed. Inputs never change, so the result shares the rest with both.
func (v varier) vary(value, donor reflect.Value) reflect.Value {
	switch kind := value.Kind(); {
	case kind == reflect.Pointer && !value.IsNil() && !donor.IsNil():
		varied := reflect.New(value.Type().Elem())
		varied.Elem().Set(v.vary(value.Elem(), donor.Elem()))
		return varied
	case kind == reflect.Struct && value.NumField() > 0:
		return v.varyStruct(value, donor)
	case kind == reflect.Slice && value.Len() > 0:
		return v.varySlice(value, donor)
	case value.CanInt() && value.Int() != donor.Int() && v.IntN(4) == 0:
		// One step towards the donor, since a bug often lies just beside what was reached.
		step := int64(1)
		if donor.Int() < value.Int() {
			step = -1
		}
		return reflect.ValueOf(value.Int() + step).Convert(value.Type())
	}
	return donor
}

func (v varier) varyStruct(value, donor reflect.Value) reflect.Value {
	// A list holds more to change than a number does, so it gets more tickets.
	const ticketsOfList = 8
	var tickets []int
	for index := range value.NumField() {
		count := 1
		if value.Field(index).Kind() == reflect.Slice && value.Field(index).Len() > 0 {
			count = ticketsOfList
		} else if !value.Field(index).CanInterface() || value.Field(index).IsZero() && donor.Field(index).IsZero() {
			count = 0
		}
		for range count {
			tickets = append(tickets, index)
		}
	}
	if len(tickets) == 0 {
		return value
	}
	index := tickets[v.IntN(len(tickets))]
	varied := reflect.New(value.Type()).Elem()
	varied.Set(value)
	varied.Field(index).Set(v.vary(value.Field(index), donor.Field(index)))
	return varied
}

func (v varier) varySlice(value, donor reflect.Value) reflect.Value {
	if donor.Len() == 0 || v.IntN(4) == 0 {
		donor = value // which repeats or moves its own elements
	}
	at, from := v.IntN(value.Len()), v.IntN(donor.Len())
	end, inserted := at+1, donor.Slice(from, from+1)
	switch v.IntN(8) {
	case 0:
		inserted = donor.Slice(0, 0)
	case 1:
		end = at
	case 2:
		at = end
	case 3:
		end, inserted = value.Len(), donor.Slice(from, donor.Len())
	default:
		inserted = reflect.Append(reflect.Zero(value.Type()), v.vary(value.Index(at), donor.Index(from)))
	}
	varied := reflect.AppendSlice(reflect.Zero(value.Type()), value.Slice(0, at))
	return reflect.AppendSlice(reflect.AppendSlice(varied, inserted), value.Slice(end, value.Len()))
}
