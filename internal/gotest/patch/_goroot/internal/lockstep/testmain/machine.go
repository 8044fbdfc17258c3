package testmain

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"internal/fuzz"
	"internal/lockstep/gotest/execute"
	"internal/lockstep/gotest/handover"
	"internal/lockstep/gotest/testjob"
)

// A machine runs the test in this process, and undoes each run.
type machine struct {
	job       *testjob.Job
	arguments []string
	stacks    map[callStack]execute.Stack
	coverage  handover.Coverage
	watchdog

	// What the process had before its first run.
	environment []string
	folder      string
	descriptors []int
	restored    bool
	ballast     []byte
}

// newMachine calls abandon, unless that is nil, on another goroutine, if a run gets stuck or takes too long.
func newMachine(job *testjob.Job, abandon func(what string)) *machine {
	m := &machine{job: job, stacks: map[callStack]execute.Stack{}, environment: os.Environ()}
	var selection []string
	if job.Input.Subtests != "" {
		selection = append(selection, job.Input.RunFlag(""))
	}
	m.arguments = append(os.Args[:1:1], job.Input.Arguments(selection...)...)
	m.folder, _ = os.Getwd() // the supervisor has just entered it
	runtime.LockstepSetRoles(job.Packages)
	runtime.MemProfileRate = 0
	// A run's garbage is soon dead, so collecting less often costs little memory. The ballast is never touched.
	m.ballast = make([]byte, 8<<20)
	// The collector starts its workers by go statements and channels, which must not happen in a run.
	runtime.GC()
	if abandon != nil {
		go m.watch(job.ScheduleLimit, abandon)
	}
	return m
}

// program has to be outside the runtime, whose own goroutines are no threads.
func program() { runtime.LockstepMain() }

func (m *machine) Begin(setup *handover.Setup) *handover.Event {
	if !m.restored {
		// Reading the request has filled caches.
		runtime.LockstepRestore()
		m.descriptors, m.restored = openDescriptors(), true
	}
	// Each restore takes these back.
	os.Args = slices.Clone(m.arguments)
	if !m.job.MayWrite {
		os.LockstepWritable, os.LockstepWriteRefusal = m.job.Temporary+string(filepath.Separator), testjob.WritesOutside
	}
	if setup.Fuzz {
		clear(fuzz.LockstepCounters())
	}
	m.setRunning(true)
	return runtime.LockstepBegin(setup, program)
}

func (*machine) Resume(command handover.Command) *handover.Event {
	return runtime.LockstepResume(command)
}

func (*machine) Output() string { return runtime.LockstepOutput() }

func (*machine) Leaked() []int32 { return runtime.LockstepLeaked() }

func (m *machine) Coverage() handover.Coverage {
	m.coverage.Edges, m.coverage.Counts = m.coverage.Edges[:0], m.coverage.Counts[:0]
	for edge, count := range fuzz.LockstepCounters() {
		if count != 0 {
			m.coverage.Edges = append(m.coverage.Edges, uint32(edge))
			m.coverage.Counts = append(m.coverage.Counts, count)
		}
	}
	return m.coverage
}

func (*machine) Compared() [][]byte { return runtime.LockstepCompared() }

func (m *machine) End() {
	m.setRunning(false)
	usedSystem := runtime.LockstepEnd()
	runtime.LockstepRestore()
	if !usedSystem {
		return
	}
	if !slices.Equal(os.Environ(), m.environment) {
		os.Clearenv()
		for _, setting := range m.environment {
			name, value, _ := strings.Cut(setting, "=")
			os.Setenv(name, value)
		}
	}
	for _, descriptor := range openDescriptors() {
		if !slices.Contains(m.descriptors, descriptor) {
			closeDescriptor(descriptor)
		}
	}
	os.Chdir(m.folder)
	execute.EmptyFolder(m.job.Temporary)
}
