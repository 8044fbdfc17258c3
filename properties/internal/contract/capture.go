package contract

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/audit"
	"github.com/lockstep/lockstep/internal/formats/capture"
	"github.com/lockstep/lockstep/internal/perfetto"
	"github.com/lockstep/lockstep/internal/scratch"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/runtime/profiler"
)

const (
	depsFile    = "deps.json"
	recordsFile = "chip_swimlane_records.json"
)

// soundCapture returns that of tasks which ran one after another, with its records out of order.
func (t *trial) soundCapture() *profiler.Capture {
	made := &profiler.Capture{Clusters: 1 + t.below(4), Schedulers: 1 + t.below(3)}
	tokens, now := map[int]uint64{}, int64(0)
	first := pick[uint64](t, 0, 1<<53) // from which a JSON number would be rounded
	for index := range uint64(1 + t.below(5)) {
		task := profiler.Task{ID: first + index, Blocks: t.below(2), SyncStart: t.below(2) == 1}
		task.Kernels = [3]int32{profiler.NoKernel, profiler.NoKernel, profiler.NoKernel}
		lane, core := t.below(2), t.below(made.Clusters)
		if lane == 1 {
			core = made.Clusters + t.below(2*made.Clusters)
		}
		task.Kernels[lane] = int32(index)
		tokens[core]++
		made.Tasks = append(made.Tasks, task)
		made.Records = slices.Insert(made.Records, t.below(len(made.Records)+1), profiler.Record{
			Task:     task.ID,
			Token:    tokens[core],
			Core:     int32(core),
			Dispatch: now + 1,
			Start:    now + 2,
			End:      now + 3,
			Finish:   now + 4,
		})
		now += 10
		if index > 0 {
			from := first + uint64(t.below(int(index)))
			made.Edges = append(made.Edges, profiler.Edge{From: from, To: task.ID, Explicit: t.below(2) == 1})
		}
	}
	made.Names = []string{"load", "a \"quoted\"\nname", ""}[:t.below(4)]
	if t.below(2) == 1 {
		t.addLaunches(made, tokens[0], now)
	}
	return made
}

// addLaunches adds two launches of a chain of nodes, which run on core 0 after that token and time.
func (t *trial) addLaunches(made *profiler.Capture, token uint64, now int64) {
	const none = profiler.NoKernel
	chain := new(profiler.Graph)
	for node := range uint64(1 + t.below(3)) {
		chain.Nodes = append(chain.Nodes, profiler.Task{ID: node, Kernels: [3]int32{int32(node), none, none}, Blocks: 1})
		if node > 0 {
			chain.Edges = append(chain.Edges, profiler.Edge{From: node - 1, To: node})
		}
	}
	for _, outer := range []uint64{1<<22 - 1, 1 << 22} { // the last with short ids, and the first with wide ones
		made.Tasks = append(made.Tasks, profiler.Task{ID: outer, Kernels: [3]int32{none, none, none}})
		made.Launches = append(made.Launches, profiler.Launch{Task: outer, Graph: chain})
		for node := range chain.Nodes {
			token++
			now++
			made.Records = append(made.Records, profiler.Record{
				Task: profiler.NodeRecordID(outer, node), Token: token,
				Dispatch: now, Start: now, End: now + 1, Finish: now + 1,
			})
		}
	}
}

// A writtenTask is an entry of the tasks in deps.json.
type writtenTask struct {
	profiler.Task
	Name, Outer string
	Node        int
}

// written returns what deps.json must list: the tasks and their edges, and then those of each launch.
func written(made *profiler.Capture) (tasks []writtenTask, edges []profiler.Edge) {
	nameOf := func(task profiler.Task) string {
		if kernel := int(slices.Max(task.Kernels[:])); kernel >= 0 && kernel < len(made.Names) {
			return made.Names[kernel]
		}
		return ""
	}
	for _, task := range made.Tasks {
		tasks = append(tasks, writtenTask{Task: task, Name: nameOf(task)})
	}
	edges = slices.Clone(made.Edges)
	for _, launch := range made.Launches {
		first := 1<<32 + 1024*launch.Task
		if launch.Task >= 1<<22 {
			first = 1<<62 + launch.Task<<32
		}
		for index, node := range launch.Graph.Nodes {
			node.ID += first
			tasks = append(tasks, writtenTask{node, nameOf(node), strconv.FormatUint(launch.Task, 10), index})
		}
		for _, edge := range launch.Graph.Edges {
			edges = append(edges, profiler.Edge{From: first + edge.From, To: first + edge.To})
		}
	}
	return tasks, edges
}

// inFolder calls use with an empty temporary folder.
func (t *trial) inFolder(use func(folder string)) {
	folder, err := scratch.New()
	if err != nil {
		t.goal = "" // a container may have no such place, which is no reason to doubt the runtime
		return
	}
	defer folder.Remove()
	path := filepath.Join(folder.Path, "captures")
	t.prepared(os.Mkdir(path, 0o777))
	use(path)
}

func (t *trial) write(made *profiler.Capture, folder string) {
	err := made.Write(folder)
	if err != nil { // a full disk is no fault of the runtime's
		t.prepared(os.WriteFile(filepath.Join(filepath.Dir(folder), "probe"), make([]byte, 1<<20), 0o600))
	}
	t.accepted("writing a capture", err)
}

// writeCapture writes a capture, reads it back, and audits it.
func (t *trial) writeCapture() {
	t.inFolder(func(folder string) {
		folder = filepath.Join(folder, "new")
		if t.below(2) == 1 {
			t.write(&profiler.Capture{Clusters: 1, Schedulers: 1}, folder) // to be replaced
		}
		made := t.soundCapture()
		records := slices.Clone(made.Records)
		t.write(made, folder)
		suite.EqualSlices(t.env, "a capture's records after it is written", records, made.Records)
		t.judgeFiles(made, folder)
	})
}

func (t *trial) judgeFiles(made *profiler.Capture, folder string) {
	t.holdsOnly(folder, recordsFile, depsFile)
	location := capture.Location{Deps: filepath.Join(folder, depsFile), Records: filepath.Join(folder, recordsFile)}
	read, err := location.Read()
	t.accepted("reading a capture back", err)
	t.judgeDeps(made, location.Deps)
	t.judgeRecords(made, read.Records)
	t.judgeTrace(made, read)
	if report := audit.Run([]string{folder}, 0); report.Verdict != search.Held {
		t.env.Failf("model", "the audit of a capture", "a sound capture is %s once it is written", report.Verdict)
	}
}

// judgeDeps decodes the file itself, since the audit reads past some of its fields.
func (t *trial) judgeDeps(made *profiler.Capture, path string) {
	var deps struct {
		Tasks []struct {
			ID        uint64   `json:"task_id,string"`
			Kernels   [3]int32 `json:"kernel_ids"`
			Blocks    *int     `json:"block_num"`
			SyncStart bool     `json:"sync_start"`
			Name      string   `json:"name"`
			Outer     string   `json:"outer_task"`
			Node      int      `json:"node"`
		} `json:"tasks"`
		Edges []struct {
			From   uint64 `json:"pred,string"`
			To     uint64 `json:"succ,string"`
			Source string `json:"source"`
		} `json:"edges"`
	}
	content, err := os.ReadFile(path)
	t.prepared(err)
	t.accepted("reading a capture back", json.Unmarshal(content, &deps))
	var tasks []writtenTask
	var edges []profiler.Edge
	for _, task := range deps.Tasks {
		blocks := *cmp.Or(task.Blocks, new(0))
		suite.Equal(t.env, "whether a task's blocks are written", blocks > 0, task.Blocks != nil)
		described := profiler.Task{ID: task.ID, Kernels: task.Kernels, Blocks: blocks, SyncStart: task.SyncStart}
		tasks = append(tasks, writtenTask{described, task.Name, task.Outer, task.Node})
	}
	for _, edge := range deps.Edges {
		edges = append(edges, profiler.Edge{From: edge.From, To: edge.To, Explicit: edge.Source == "explicit"})
	}
	wantTasks, wantEdges := written(made)
	suite.EqualSlices(t.env, "the tasks that were written", wantTasks, tasks)
	suite.EqualSlices(t.env, "the edges that were written", wantEdges, edges)
}

// judgeTrace compares the profiler's trace with the one that is made from its files.
func (t *trial) judgeTrace(made *profiler.Capture, read *capture.Capture) {
	// The files have the records in this order, which decides that of the events.
	sorted := *made
	sorted.Records = slices.SortedFunc(slices.Values(made.Records), func(a, b profiler.Record) int {
		return cmp.Or(cmp.Compare(a.Core, b.Core), cmp.Compare(a.Token, b.Token))
	})
	var got, want strings.Builder
	t.accepted("writing a trace", sorted.WriteTrace(&got))
	trace := perfetto.NewWriter(&want)
	t.accepted("tracing a capture's files", errors.Join(read.Trace(trace, "lockstep"), trace.Close()))
	suite.EqualSlices(t.env, "a capture's trace", strings.Split(want.String(), "\n"), strings.Split(got.String(), "\n"))
}

func (t *trial) judgeRecords(made *profiler.Capture, read *capture.Records) {
	var want capture.Records
	for core := range 3 * made.Clusters {
		kind, cluster := capture.AIC, core
		if core >= made.Clusters {
			kind, cluster = capture.AIV, (core-made.Clusters)/2
		}
		want.CoreTypes, want.Schedulers = append(want.CoreTypes, kind), append(want.Schedulers, cluster%made.Schedulers)
		for token := range uint64(len(made.Records)) + 1 {
			at := slices.IndexFunc(made.Records, func(r profiler.Record) bool { return int(r.Core) == core && r.Token == token })
			if at < 0 {
				continue
			}
			r := made.Records[at]
			want.Kernels = append(want.Kernels,
				capture.Kernel{Core: core, Task: r.Task, Token: token, Start: uint64(r.Start), End: uint64(r.End)})
			want.Dispatches = append(want.Dispatches,
				capture.Dispatch{Core: core, Token: token, Dispatched: uint64(r.Dispatch), Finished: uint64(r.Finish)})
		}
	}
	suite.EqualSlices(t.env, "the types of core that were written", want.CoreTypes, read.CoreTypes)
	suite.EqualSlices(t.env, "the owners that were written", want.Schedulers, read.Schedulers)
	suite.EqualSlices(t.env, "the kernels that were written", want.Kernels, read.Kernels)
	suite.EqualSlices(t.env, "the dispatches that were written", want.Dispatches, read.Dispatches)
}

func (t *trial) holdsOnly(folder string, want ...string) {
	entries, err := os.ReadDir(folder)
	t.prepared(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	suite.EqualSlices(t.env, "the files of a capture", want, names)
}

// refuseCapture writes what makes no sense, and where it cannot. Neither may leave anything behind.
func (t *trial) refuseCapture() {
	const mostClusters = 1 << 16
	t.inFolder(func(folder string) {
		write := func(clusters, schedulers int, core int32) error {
			made := profiler.Capture{Clusters: clusters, Schedulers: schedulers, Records: []profiler.Record{{Core: core}}}
			return made.Write(folder)
		}
		t.refused("a capture of no clusters", write(0, 1, 0), nil, "Clusters")
		t.refused("a capture of too many clusters", write(mostClusters+1, 1, 0), nil, "Clusters")
		t.refused("a capture of no schedulers", write(mostClusters, 0, 0), nil, "Schedulers")
		t.refused("a record of a negative core", write(2, 1, -1), nil, "Core")
		t.refused("a record of a core past the last", write(2, 1, 6), nil, "Core")
		launch := func(task uint64, graph *profiler.Graph) error {
			made := profiler.Capture{Clusters: 1, Schedulers: 1, Launches: []profiler.Launch{{Task: task, Graph: graph}}}
			return made.Write(folder)
		}
		outward := &profiler.Graph{Nodes: make([]profiler.Task, 1), Edges: []profiler.Edge{{To: 1}}}
		t.refused("a launch of no graph", launch(0, nil), nil, "Graph")
		t.refused("a launch whose nodes have no ids", launch(1<<30, new(profiler.Graph)), nil, "outside")
		t.refused("an edge that leaves its graph", launch(0, outward), nil, "edge")
		t.holdsOnly(folder)

		blocked := pick(t, depsFile, recordsFile)
		t.prepared(os.MkdirAll(filepath.Join(folder, blocked, "inside"), 0o777))
		t.refused("a capture whose file is a folder", write(1, 1, 0), nil, blocked)
		t.holdsOnly(folder, slices.Compact([]string{blocked, depsFile})...)
	})
}
