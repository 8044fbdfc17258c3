// Package naming puts a Go test's trace in the words of its source: "from.mu" in place of "mutex 2".
package naming

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/search"
)

// Rewrite names a trace's objects, and marks the steps that are in dependencies. What has no source stays as it is.
func Rewrite(trace *search.Trace, isDependency func(file string) bool) {
	n := namer{
		sources: sources{}, paths: map[string]string{}, latest: map[use]string{},
		objects: map[string][]search.ObjectID{},
	}
	// The waits go last, as if they were steps.
	steps := slices.Clone(trace.Steps)
	for id, thread := range trace.Threads {
		wait := thread.Wait
		wait.Thread, wait.Text, wait.Frames = search.ThreadID(id), thread.Waits, thread.Frames
		steps = append(steps, wait)
	}
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = n.nameOf(step)
	}
	for i, step := range steps {
		text := step.Text
		if name := cmp.Or(names[i], n.latest[use{search.NoThread, step.Object}]); name != "" && step.Kind != "select" {
			text = strings.Replace(text, step.Noun, name+n.letter(name, step.Object), 1)
		}
		if step.Noun != "" {
			text = madeAt.ReplaceAllStringFunc(text, n.channelMadeAt)
		}
		if i < len(trace.Steps) {
			trace.Steps[i].Text = text
			markDependency(&trace.Steps[i], isDependency)
		} else {
			trace.Threads[step.Thread].Waits = text
		}
	}
}

// A use is of an object by a thread, or by any if that is search.NoThread.
type use struct {
	thread search.ThreadID
	object search.ObjectID
}

type namer struct {
	sources sources
	// paths has the trace's files by their base names.
	paths  map[string]string
	latest map[use]string
	// objects has all that each name has stood for.
	objects  map[string][]search.ObjectID
	lettered []search.ObjectID
}

// nameOf falls back on what the thread last called the object, since a deferred call has no line of its own.
func (n *namer) nameOf(step search.TraceStep) string {
	for _, frame := range step.Frames {
		n.paths[path.Base(frame.File)] = frame.File
	}
	if step.Object == 0 || step.Noun == "" || step.Kind == "select" {
		return ""
	}
	own, name := use{step.Thread, step.Object}, ""
	if len(step.Frames) > 0 && step.Inside == "" {
		name = n.sources.operand(step.Frames[0], step.Kind)
	}
	name = cmp.Or(name, n.latest[own])
	if name != "" {
		n.latest[own], n.latest[use{search.NoThread, step.Object}] = name, name
		if !slices.Contains(n.objects[name], step.Object) {
			n.objects[name] = append(n.objects[name], step.Object)
		}
	}
	return name
}

// letter tells apart the objects that one name stands for. An object has the same letter under any name.
func (n *namer) letter(name string, object search.ObjectID) string {
	if len(n.objects[name]) < 2 {
		return ""
	}
	index := slices.Index(n.lettered, object)
	if index < 0 {
		index, n.lettered = len(n.lettered), append(n.lettered, object)
	}
	const letters = 26
	if index >= letters {
		return fmt.Sprintf(" (%c%d)", 'A'+index%letters, index/letters)
	}
	return fmt.Sprintf(" (%c)", 'A'+index)
}

var madeAt = regexp.MustCompile(`the channel of (\S+\.go):(\d+)`)

// channelMadeAt names a channel after what it was assigned to, for a select, whose line has no operand.
func (n *namer) channelMadeAt(text string) string {
	match := madeAt.FindStringSubmatch(text)
	frame := search.Frame{File: n.paths[match[1]]}
	_, _ = fmt.Sscan(match[2], &frame.Line) // it is digits
	return cmp.Or(n.sources.operand(frame, made), text)
}

func markDependency(step *search.TraceStep, isDependency func(file string) bool) {
	own := slices.IndexFunc(step.Frames, func(frame search.Frame) bool { return !isDependency(frame.File) })
	if own > 0 {
		step.Inside, step.Caller = step.Frames[own-1].Function, step.Frames[own]
	}
}
