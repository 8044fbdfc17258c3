package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/search/explain"
)

const (
	liveLineEvery = 200 * time.Millisecond
	// logLineEvery is longer than the default budget, so that a short check logs nothing.
	logLineEvery = 15 * time.Second
)

// checkProgress is what a check is doing, for showing at intervals.
type checkProgress struct {
	mutex    sync.Mutex
	text     string
	position check.Position // of a long case; zero if none has reported since text changed
	shown    bool           // position has been shown, so any case may replace it
}

func (p *checkProgress) setText(text string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.text = text
	p.position = check.Position{}
}

func (p *checkProgress) setCounts(cases, schedules int) {
	p.setText(explain.Count(cases, "case") + ", " + explain.Count(schedules, "schedule"))
}

// setPosition follows the earliest of the cases that run at once, so that the line does not jump between them.
func (p *checkProgress) setPosition(position check.Position) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.shown || p.position.Case == 0 || position.Case <= p.position.Case {
		p.position = position
		p.shown = false
	}
}

func (p *checkProgress) nextLine() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.shown = true
	at := p.position
	if at.Case == 0 {
		return p.text
	}
	run := "real goroutines"
	if at.Schedule > 0 {
		run = fmt.Sprint("schedule ", at.Schedule)
	}
	return fmt.Sprintf("case %d, %s: %s, %d%%", at.Case, run, at.Activity, 100*at.Done/at.Total)
}

// show keeps the live line up to date until stop is called. Without a terminal it
// prints a plain line now and then instead, if logged.
func (p *checkProgress) show(logged bool) (stop func()) {
	switch {
	case isTerminal(os.Stderr):
		stop = p.every(liveLineEvery, showProgress)
		return func() {
			stop()
			showProgress("")
		}
	case logged:
		return p.every(logLineEvery, func(line string) { fmt.Fprintln(os.Stderr, line) })
	}
	return func() {}
}

// every calls write with the progress and the time so far. No call follows stop.
func (p *checkProgress) every(interval time.Duration, write func(line string)) (stop func()) {
	began := time.Now()
	stopped := make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				write(fmt.Sprintf("%s (%v)", p.nextLine(), time.Since(began).Truncate(time.Second)))
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		writer.Wait()
	}
}
