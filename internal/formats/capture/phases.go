package capture

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/formats/jsonscan"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// A skip is a predicated_skip phase: a task whose predicate was false, and which so has no row.
type skip struct {
	task, epoch uint64
	hasEpoch    bool
}

// readStreams reads scheduler_records, which has a stream of phases for each scheduler.
func (p *recordsParser) readStreams() {
	if p.Null() {
		return
	}
	for range p.Object("streams") {
		for stream := range p.Array() {
			for key := range p.Object("records", "capture") {
				if key == "records" {
					p.readPhases(p.Scanner)
				} else {
					p.readLosses(fmt.Sprint("scheduler stream ", stream), "dropped", "truncated")
				}
			}
		}
	}
}

// readOlderPhases reads aicpu_scheduler_phases, which has had many layouts. One that
// is not understood can only leave a task without its excuse for having no row.
func (p *recordsParser) readOlderPhases() {
	tryRead(p.Scanner, func(value *jsonscan.Scanner) {
		for range value.Array() {
			p.readPhases(value)
		}
	})
}

func (p *recordsParser) readPhases(scanner *jsonscan.Scanner) {
	for range scanner.Array() {
		var phase skip
		var isSkip, hasTask bool
		for key := range scanner.Object("kind", "task_id", "run_epoch") {
			switch {
			case scanner.Null():
			case key == "kind":
				isSkip = string(scanner.Text("a kind of phase")) == "predicated_skip"
			case key == "task_id":
				// Phases of other kinds may hold a placeholder such as -1.
				hasTask = tryRead(scanner, func(value *jsonscan.Scanner) { phase.task = value.Uint64("a task id") })
			default:
				phase.hasEpoch = true
				phase.epoch = scanner.Uint64("a run_epoch")
			}
		}
		if isSkip && hasTask {
			p.records.skips = append(p.records.skips, phase)
		}
	}
}

// readCollection reads the account that a retained run gives of itself.
func (p *recordsParser) readCollection() {
	p.readLosses("metadata.collection", "verdict", "processing_complete", "not_received_buffers", "unpublished_loss",
		"transport_retired", "transport_retired_records", "unattributable_handoffs", "cut_failed_queues")
}

// readLosses notes each of the keys of an object whose value says that something was lost.
func (p *recordsParser) readLosses(owner string, keys ...string) {
	if p.Null() {
		return
	}
	for key := range p.Object(keys...) {
		if p.Null() {
			continue
		}
		var value string
		if next := p.Peek(); next == 't' || next == 'f' {
			value = string(p.Raw())
		} else {
			value = string(p.Text("a value for " + key))
		}
		intact := []string{"0", "false"}
		switch key {
		case "verdict":
			intact = []string{"published"}
		case "processing_complete":
			intact = []string{"1", "true"}
		}
		if !slices.Contains(intact, value) {
			p.records.Losses = append(p.records.Losses, fmt.Sprintf("%s has %s %s", owner, key, textfile.Quote(value)))
		}
	}
}
