package capture

import (
	"bytes"
	"strings"

	"github.com/lockstep/lockstep/internal/formats/jsonscan"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// Limits on swimlane records.
const (
	MaxCores = 8192
	MaxRows  = 50_000_000
)

// CoreType is the kind of a core.
type CoreType uint8

// A cluster has one AIC and two AIV cores.
const (
	AIC CoreType = iota
	AIV
	coreTypeCount
)

func (t CoreType) String() string { return [...]string{"AIC", "AIV"}[t] }

// Unassigned stands in Records.Schedulers for a core that no scheduler owns.
const Unassigned = -1

// Records is the content of a file of swimlane records. Times are in cycles.
type Records struct {
	// CoreTypes has an entry for every core that a row or Schedulers names.
	CoreTypes []CoreType
	// Schedulers is core_to_thread. It may be empty, or shorter than CoreTypes.
	Schedulers []int
	Kernels    []Kernel
	// Dispatches is empty at the lowest capture level.
	Dispatches []Dispatch
	// Hertz is clock_freq_hz, or 0 if the file gives no whole number.
	Hertz uint64
	// Losses holds the file's own reports of records that it lacks.
	Losses []string

	runtime   string
	hasEpochs bool
	skips     []skip
}

// Kernel is a row of aicore_tasks: one block's run on one core.
type Kernel struct {
	Core                    int
	Task, Token, Start, End uint64
	Epoch                   uint64 // 0 in a layout without runs
}

// Dispatch is a row of scheduler_tasks or aicpu_tasks: the scheduler's
// view of the kernel with the same epoch, core and token.
type Dispatch struct {
	Core                        int
	Token, Dispatched, Finished uint64
	Epoch                       uint64
}

type recordsParser struct {
	*jsonscan.Scanner
	records             Records
	kernels, dispatches table
	// The metadata may come after the rows, so cores are checked at the end.
	highestCore, highestCoreOffset int
}

// ParseRecords reads swimlane records.
func ParseRecords(file *textfile.File) (*Records, error) {
	parser := recordsParser{Scanner: jsonscan.New(file), highestCore: -1}
	// Growing the tables step by step would touch several times their final size.
	rows := min(bytes.Count(file.Text, []byte("["))/2, MaxRows)
	parser.records = Records{Kernels: make([]Kernel, 0, rows), Dispatches: make([]Dispatch, 0, rows)}
	hasMetadata, hasKernels := false, false
	for key := range parser.Object("metadata", "aicore_tasks", "aicpu_tasks", "scheduler_tasks",
		"scheduler_records", "aicpu_scheduler_phases") {
		switch key {
		case "metadata":
			hasMetadata = true
			parser.readMetadata()
		case "aicore_tasks":
			hasKernels = true
			parser.readKernels()
		case "aicpu_tasks":
			parser.readDispatches()
		case "scheduler_tasks":
			parser.readSchedulerTasks()
		case "scheduler_records":
			parser.readStreams()
		default:
			parser.readOlderPhases()
		}
	}
	parser.alignEpochs()
	if err := parser.Finish(); err != nil {
		return nil, err
	}
	cores := len(parser.records.CoreTypes)
	switch {
	case !hasMetadata || !hasKernels:
		return nil, file.Errorf(0, `unknown format: swimlane records have "metadata" and "aicore_tasks"`)
	case parser.highestCore >= cores:
		return nil, file.Errorf(parser.highestCoreOffset, "core %d does not exist: the metadata describes %d cores",
			parser.highestCore, cores)
	}
	return &parser.records, nil
}

func (p *recordsParser) readMetadata() {
	start, stated := p.Offset(), -1
	for key := range p.Object("num_cores", "core_types", "core_to_thread", "runtime", "clock_freq_hz", "collection") {
		switch key {
		case "runtime":
			p.records.runtime = optionalText(p.Scanner)
		case "clock_freq_hz":
			tryRead(p.Scanner, func(value *jsonscan.Scanner) { p.records.Hertz = value.Uint64("a frequency") })
		case "collection":
			p.readCollection()
		case "num_cores":
			stated = p.Int("num_cores", 0, MaxCores)
		case "core_types":
			p.readPerCore(func(int) { p.records.CoreTypes = append(p.records.CoreTypes, p.readCoreType()) })
		default:
			p.readPerCore(p.readScheduler)
		}
	}
	cores := len(p.records.CoreTypes)
	if cores == 0 {
		p.Failf(start, `the metadata has no "core_types"`)
	}
	if stated >= 0 && stated != cores {
		p.Failf(start, "num_cores is %d, but core_types describes %d cores", stated, cores)
	}
	p.records.Schedulers = p.records.Schedulers[:min(cores, len(p.records.Schedulers))]
}

func (p *recordsParser) readPerCore(read func(core int)) {
	for core := range p.Array() {
		if core == MaxCores {
			p.Failf(p.Offset(), "more cores than the limit of %d", MaxCores)
		}
		read(core)
	}
}

func (p *recordsParser) readCoreType() CoreType {
	start := p.Offset()
	name := string(p.Text("a core type"))
	for coreType := range coreTypeCount {
		if strings.EqualFold(name, coreType.String()) {
			return coreType
		}
	}
	p.Failf(start, `unknown core type %s: expected "aic" or "aiv"`, textfile.Quote(name))
	return AIC
}

func (p *recordsParser) readScheduler(core int) {
	start := p.Offset()
	scheduler := p.Int("a scheduler thread", Unassigned, MaxCores)
	if scheduler != Unassigned {
		p.noteCore(core, start)
	}
	p.records.Schedulers = append(p.records.Schedulers, scheduler)
}

func (p *recordsParser) noteCore(core, offset int) {
	if core > p.highestCore {
		p.highestCore, p.highestCoreOffset = core, offset
	}
}
