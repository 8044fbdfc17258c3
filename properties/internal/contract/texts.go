package contract

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/streams"
)

// errorTexts holds each message to the fields of its error. The other suites check those fields.
func (t *trial) errorTexts() {
	cause, name := errors.New("100% broken"), t.name()
	task, node, block := uint64(t.below(1000)), t.below(3)-1, t.below(5)

	place := "task " + strconv.FormatUint(task, 10)
	if node != -1 {
		place += ", node " + strconv.Itoa(node)
	}
	t.says("a task's error", &engine.TaskError{Task: task, Node: node, Block: block, Name: name, Err: cause}, cause,
		"engine: "+named(place, name)+", block "+strconv.Itoa(block)+": 100% broken")
	t.says("a node's error", &streams.NodeError{Launch: task, Node: node, Block: block, Name: name, Err: cause}, cause,
		fmt.Sprint("streams: launch ", task, ", node ", node, ` "`, name, `", block `, block, ": 100% broken"))
	t.says(
		"a panic",
		&graph.PanicError{Value: cause, Stack: []byte("stack")},
		graph.ErrPanic,
		"kernel panicked: 100% broken",
	)

	stall := &engine.StallError{After: time.Duration(t.below(100)) * time.Second}
	var running, ready, waiting string
	stall.Running, running = t.stalledTasks("running")
	stall.Ready, ready = t.stalledTasks("ready")
	stall.Waiting, waiting = t.stalledTasks("waiting")
	t.says("a stall", stall, engine.ErrStalled,
		"engine: stalled: no progress for "+stall.After.String()+"; "+running+"; "+ready+"; "+waiting)

	bit := t.below(128)
	digits := []byte(strings.Repeat("0", 32))
	digits[31-bit/4] = "1248"[bit%4]
	suite.Equal(t.env, "the text of a mask", string(digits), cores.Bit(bit).String())
}

func (t *trial) says(what string, err, matches error, text string) {
	t.refused(what, err, matches)
	suite.Equal(t.env, "the text of "+what, text, err.Error())
}

func (t *trial) name() string { return pick(t, "", "gemm", "%d") }

func named(place, name string) string {
	if name == "" {
		return place
	}
	return place + " (" + name + ")"
}

// stalledTasks returns one list of a stall report, and its text, which names only the first five.
func (t *trial) stalledTasks(state string) (tasks []engine.TaskInfo, text string) {
	count := t.below(8)
	text, separator := "none "+state, ": "
	if count > 0 {
		text = strconv.Itoa(count) + " " + state
	}
	for index := range count {
		tasks = append(tasks, engine.TaskInfo{ID: uint64(10 * index), Name: t.name()})
		if index < 5 {
			text += separator + named("task "+strconv.Itoa(10*index), tasks[index].Name)
		} else if index == 5 {
			text += ", ..."
		}
		separator = ", "
	}
	return tasks, text
}
