package capture

// rowLayout describes a table. Each row is a core, then columns, then perhaps ignored columns and a run's epoch.
type rowLayout struct {
	columns []string
	ignored int
	spelled string
}

var (
	kernelLayout = rowLayout{
		columns: []string{"a task id", "a token", "a start time", "an end time"},
		ignored: 1,
		spelled: "[core, task id, token, start, end, receive to start, run_epoch]",
	}
	dispatchLayout = rowLayout{
		columns: []string{"a token", "a dispatch time", "a finish time"},
		spelled: "[core, token, dispatch, finish, run_epoch]",
	}
)

// A table tells how the rows that were read of one kind are laid out.
type table struct {
	offset    int // of the first row
	hasEpochs bool
}

type row struct {
	core   int
	values [4]uint64
	epoch  uint64
}

func (p *recordsParser) readKernels() {
	for count := range p.Array() {
		read := p.readRow(count, &kernelLayout, &p.kernels)
		p.records.Kernels = append(p.records.Kernels, Kernel{
			Core: read.core, Epoch: read.epoch,
			Task: read.values[0], Token: read.values[1], Start: read.values[2], End: read.values[3],
		})
	}
}

func (p *recordsParser) readSchedulerTasks() {
	if p.Null() {
		return
	}
	start, hasRecords := p.Offset(), false
	// Either producer, "aicpu" or "aicore", stamps the same two times.
	for range p.Object("records") {
		hasRecords = true
		p.readDispatches()
	}
	if !hasRecords {
		p.Failf(start, `"scheduler_tasks" has no "records"`)
	}
}

func (p *recordsParser) readDispatches() {
	for count := range p.Array() {
		if count == 0 && len(p.records.Dispatches) > 0 {
			p.Failf(p.Offset(), `both "aicpu_tasks" and "scheduler_tasks" have rows: remove one`)
		}
		read := p.readRow(count, &dispatchLayout, &p.dispatches)
		p.records.Dispatches = append(p.records.Dispatches, Dispatch{
			Core: read.core, Epoch: read.epoch,
			Token: read.values[0], Dispatched: read.values[1], Finished: read.values[2],
		})
	}
}

func (p *recordsParser) readRow(count int, layout *rowLayout, into *table) (read row) {
	start, width := p.Offset(), 0
	needed := 1 + len(layout.columns)
	epochColumn := needed + layout.ignored
	for column := range p.Array() {
		width++
		switch {
		case column == 0:
			read.core = p.Int("a core", 0, MaxCores-1)
		case column < needed:
			read.values[column-1] = p.Uint64(layout.columns[column-1])
		case column == epochColumn:
			read.epoch = p.Uint64("a run_epoch")
		default:
			p.Skip()
		}
	}
	hasEpoch := width > epochColumn
	switch {
	case count == MaxRows:
		p.Failf(start, "more rows than the limit of %d", MaxRows)
	case width < needed:
		p.Failf(start, "this row has %d columns, too few for the first %d of %s", width, needed, layout.spelled)
	case width > epochColumn+1:
		p.Failf(start, "this row has %d columns, too many for %s", width, layout.spelled)
	case count == 0:
		*into = table{offset: start, hasEpochs: hasEpoch}
	case hasEpoch != into.hasEpochs:
		p.Failf(start, "this row has %d columns, so only some rows of its table have a run_epoch", width)
	}
	p.noteCore(read.core, start)
	return read
}

// alignEpochs copes with a run_epoch in only one of the tables, which leaves no doubt if there is one run.
func (p *recordsParser) alignEpochs() {
	kernels, dispatches := p.records.Kernels, p.records.Dispatches
	if len(kernels) == 0 || len(dispatches) == 0 || p.kernels.hasEpochs == p.dispatches.hasEpochs {
		p.records.hasEpochs = p.kernels.hasEpochs || p.dispatches.hasEpochs
		return
	}
	p.records.hasEpochs = true
	only := max(kernels[0].Epoch, dispatches[0].Epoch)
	oneRun := true
	for index := range kernels {
		oneRun = oneRun && (!p.kernels.hasEpochs || kernels[index].Epoch == only)
		kernels[index].Epoch = only
	}
	for index := range dispatches {
		oneRun = oneRun && (!p.dispatches.hasEpochs || dispatches[index].Epoch == only)
		dispatches[index].Epoch = only
	}
	if !oneRun {
		without := p.kernels
		if without.hasEpochs {
			without = p.dispatches
		}
		p.Failf(without.offset, "these rows have no run_epoch, so they cannot be joined with those of several runs")
	}
}
