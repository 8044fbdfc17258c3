package casefile

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// A turn is consecutive steps of one thread. Each step names its operation, so
// that a replay can tell when the code no longer fits.
type turn struct {
	Thread   search.ThreadID `json:"thread"`
	Preempts bool            `json:"preempts,omitempty"`
	Steps    string          `json:"steps"`
}

// stepsPerTurn keeps lines short enough to edit.
const stepsPerTurn = 64

func encodeSchedule(schedule search.Schedule) []turn {
	turns := []turn{}
	for len(schedule) > 0 {
		first := schedule[0]
		var steps []string
		for len(schedule) > 0 && schedule[0].Thread == first.Thread && len(steps) < stepsPerTurn &&
			(len(steps) == 0 || !schedule[0].Preemption) {
			steps, schedule = append(steps, schedule[0].String()), schedule[1:]
		}
		turns = append(turns, turn{Thread: first.Thread, Preempts: first.Preemption, Steps: strings.Join(steps, " ")})
	}
	return turns
}

func decodeSchedule(turns []turn) (search.Schedule, error) {
	var schedule search.Schedule
	for index, turn := range turns {
		if turn.Thread < 0 {
			return nil, fmt.Errorf("schedule, turn %d: thread %d is negative", index+1, turn.Thread)
		}
		for position, word := range strings.Fields(turn.Steps) {
			name, number, numbered := strings.Cut(word, ":")
			kind, known := opcode.ParseKind(name)
			value, err := strconv.ParseInt(number, 10, 32)
			if !known || numbered && (err != nil || value < 0) {
				return nil, fmt.Errorf("schedule, turn %d: %q is not a step", index+1, word)
			}
			schedule = append(schedule, search.Step{
				Thread: turn.Thread, Kind: kind, Value: int32(value), Preemption: turn.Preempts && position == 0,
			})
		}
	}
	return schedule, nil
}
