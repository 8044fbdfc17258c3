package subject

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/worker"
)

// Session is one case's conversation with a fresh process. Whatever goes wrong
// with the process ends the run, so its methods return only well-formed replies.
type Session struct {
	*Program
	env   *seamrun.Env
	child *process
	// queried has the latest reply to each query, while the run is traced.
	queried map[string]Reply
	// abandoned is set once the process has been left waiting, and killed.
	abandoned bool
}

// Advice is added to the message if a request gets no proper reply.
type Advice struct {
	OnHang    string
	OnRefusal string // the subject ends, or prints a line that is no reply
}

// waitWatch is how long a search watches a request that should wait. Many cases pay it in full.
const waitWatch = 100 * time.Millisecond

// Request builds a request line.
func Request(verb string, numbers ...int) string {
	words := []string{verb}
	for _, number := range numbers {
		words = append(words, strconv.Itoa(number))
	}
	return strings.Join(words, " ")
}

// Ask sends a request, and puts it and its reply in the explanation. The reply
// has one of the forms, which are written as in the manual: "full", "ok OFFSET", "ok BIT...".
func (s *Session) Ask(request string, forms ...string) Reply {
	return s.AskWithAdvice(Advice{}, request, forms...)
}

// AskWithAdvice is Ask for a request that a sound subject may fail for want of a setting.
func (s *Session) AskWithAdvice(advice Advice, request string, forms ...string) Reply {
	line, err := s.child.exchange(request, s.timeout())
	reply := s.accept(request, forms, advice, line, err)
	s.note(request, reply.String())
	return reply
}

// AskWaiting is Ask for a request that should wait for ever. If it does, the process is
// killed, replied is false, and nothing more may be asked.
//
// Silence is never a violation, so a busy machine cannot cause one. Nor is it one if the
// subject ends, as Go does on a deadlock, unless it ends by a memory error.
func (s *Session) AskWaiting(request string, forms ...string) (reply Reply, replied bool) {
	watch := min(waitWatch, s.timeout())
	if s.env.Tracing() { // a replay must not miss the reply that the search saw
		watch = s.timeout()
	}
	line, err := s.child.exchange(request, watch)
	if errors.Is(err, worker.ErrSilent) || errors.Is(err, io.EOF) && !s.child.segfaulted() {
		s.note(request, "(no reply, as it waits)")
		s.abandoned = true
		s.child.Stop()
		s.checkSanitizer()
		return Reply{}, false
	}
	reply = s.accept(request, forms, Advice{}, line, err)
	s.note(request, reply.String())
	return reply, true
}

// Query is Ask for requests that change nothing, and would crowd the explanation.
// It sends them all at once, which saves a round trip for each.
func (s *Session) Query(requests []string, forms ...string) []Reply {
	replies := make([]Reply, len(requests))
	line, err := s.child.exchange(strings.Join(requests, "\n"), s.timeout())
	for i, request := range requests {
		if i > 0 {
			line, err = s.child.receive(s.timeout())
		}
		replies[i] = s.accept(request, forms, Advice{}, line, err)
		if s.env.Tracing() {
			s.queried[request] = replies[i]
		}
	}
	return replies
}

// Quote puts a query and its latest reply in the explanation, once that has proved wrong.
func (s *Session) Quote(request string) { s.note(request, s.queried[request].String()) }

func (s *Session) note(request, outcome string) { s.env.Notef("%s -> %s", request, outcome) }

// accept judges what came of waiting for a request's reply.
func (s *Session) accept(request string, forms []string, advice Advice, line string, err error) Reply {
	switch {
	case errors.Is(err, worker.ErrSilent):
		s.note(request, "(no reply)")
		s.fail("live", "subject hangs",
			fmt.Sprintf("no reply to %q within %v\n%s", request, s.timeout(), advice.OnHang))
	case errors.Is(err, io.EOF):
		s.note(request, "(the subject ends)")
		s.fail("crash", "subject ends", fmt.Sprintf("the subject ended (%v) instead of answering %q\n%s",
			s.child.State(), request, advice.OnRefusal))
	}
	reply, wellFormed := parseReply(line, forms)
	if !wellFormed {
		s.giveUp(s.breach(s.child, "it must answer %q with one of %q, but %s",
			request, forms, strings.TrimSpace(describe(s.child, line, err)+"\n"+advice.OnRefusal)))
	}
	s.env.Progress()
	return reply
}

// converse starts a process, lets talk question it, and judges how it exits.
func (p *Program) converse(env *seamrun.Env, talk func(*Session)) {
	s := &Session{Program: p, env: env, queried: map[string]Reply{}}
	child, greeting, err := p.greet(env.Context())
	if err != nil {
		s.giveUp(err)
	}
	s.child = child
	defer child.Stop() // a violation unwinds through here
	if greeting != p.greeting {
		s.giveUp(p.breach(child, "its greeting changed from %q to %q", clip(p.greeting), clip(greeting)))
	}
	env.Progress()
	talk(s)
	if !s.abandoned {
		s.finish()
	}
}

func (s *Session) finish() {
	switch line, err := s.child.hangUp(); {
	case errors.Is(err, worker.ErrSilent):
		s.fail("live", "subject does not exit",
			fmt.Sprintf("the subject was still running %v after the end of its input", startTimeout))
	case !errors.Is(err, io.EOF):
		s.giveUp(s.breach(s.child, "it must print one line a request, but after the last reply %s",
			describe(s.child, line, err)))
	case !s.child.State().Success():
		s.fail("crash", "subject ends", fmt.Sprintf("the subject failed (%v) at the end of its input", s.child.State()))
	}
	s.checkSanitizer()
}

func (s *Session) checkSanitizer() {
	if s.child.Log.Sanitizer() {
		s.fail("crash", "sanitizer report", "the subject printed a sanitizer's report")
	}
}

// fail ends the run with the subject's standard error. A sanitizer's report
// names the bug better than whatever followed from it.
func (s *Session) fail(invariant, cause, message string) {
	stderr := s.child.lastWords()
	if s.child.Log.Sanitizer() {
		invariant, cause = "crash", "sanitizer report"
	}
	s.env.Fail(search.Violation{Invariant: invariant, Cause: cause,
		Message: strings.TrimSpace(strings.TrimSpace(message) + "\n" + stderr)})
}

// giveUp ends the run without a verdict, and keeps the details for [Program.Breach].
func (s *Session) giveUp(breach error) {
	s.env.StopIfDone() // it was not given the time to answer
	s.firstBreach.CompareAndSwap(nil, &breach)
	s.env.GiveUp("the subject broke the protocol")
}

func (p *Program) timeout() time.Duration {
	return time.Duration(p.Declared(replyTimeout)) * time.Millisecond
}

// mustRecur picks out what a busy machine or a lack of memory can do to a sound subject.
func mustRecur(violation search.Violation) bool {
	message, _, _ := strings.Cut(violation.Message, "\n")
	// The shell reports a child that was killed as 128 plus the signal.
	return violation.Invariant == "live" || strings.Contains(message, "(signal: killed)") ||
		strings.Contains(message, "(exit status 137)")
}
