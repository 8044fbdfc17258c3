package campaign

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
)

const junitClass = "lockstep.stress"

// junitTotals are the attributes that <testsuites> and <testsuite> share.
type junitTotals struct {
	Name     string       `xml:"name,attr"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Errors   int          `xml:"errors,attr"`
	Skipped  int          `xml:"skipped,attr"`
	Time     junitSeconds `xml:"time,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitTotals
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    junitSeconds  `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junitSeconds is written without an exponent, which JUnit's schemas do not allow.
type junitSeconds float64

func (s junitSeconds) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", s), nil }

// junit gives a test per suite, of which one fails per group, and one for the campaign being complete.
// That last test has the time that went to no suite's search, so the times add up to the campaign's.
func (s Summary) junit() ([]byte, error) {
	totals := junitTotals{Name: junitClass, Time: junitSeconds(s.seconds())}
	complete := junitCase{Name: "campaign is complete", Class: junitClass, Time: totals.Time}
	if len(s.Doubts) > 0 {
		complete.Error = &junitProblem{Message: s.Doubts[0], Text: strings.Join(s.Doubts, "\n")}
	}
	var tests []junitCase
	for _, suite := range s.Suites {
		tests = append(tests, s.junitCase(suite))
		complete.Time = max(0, complete.Time-junitSeconds(suite.Seconds))
	}
	tests = append(tests, complete)
	for _, test := range tests {
		totals.Tests++
		switch {
		case test.Failure != nil:
			totals.Failures++
		case test.Error != nil:
			totals.Errors++
		case test.Skipped != nil:
			totals.Skipped++
		}
	}
	properties := []junitProperty{{"seed", fmt.Sprint(s.Seed)}, {"commit", s.Commit}, {"verdict", string(s.Verdict)}}
	report := junitReport{junitTotals: totals, Suite: junitSuite{totals, properties, tests}}
	content, err := xml.MarshalIndent(report, "", "  ")
	return slices.Concat([]byte(xml.Header), content, []byte("\n")), err
}

func (s Summary) junitCase(suite SuiteTotal) junitCase {
	test := junitCase{
		Name:  suite.Name,
		Class: junitClass,
		Time:  junitSeconds(suite.Seconds),
		Output: fmt.Sprintf("%d cases, %d schedules, goals missed: %q",
			suite.Cases, suite.Schedules, suite.GoalsMissed),
	}
	if suite.Cases == 0 {
		test.Skipped = &junitProblem{Message: "ran no case"}
	}
	for _, group := range s.Groups {
		if group.Suite == suite.Name {
			test.Skipped = nil
			test.Failure = &junitProblem{Message: group.Failures[0].title()}
			for _, failure := range group.Failures {
				test.Failure.Text += fmt.Sprintf("%s\n%s\n%s\n\n",
					failure.title(), failure.Message, failure.replayCommand())
			}
			break
		}
		if slices.ContainsFunc(group.Failures, func(failure Failure) bool { return failure.Suite == suite.Name }) {
			test.Skipped = &junitProblem{Message: "fails along with " + group.Suite + ", which it uses"}
		}
	}
	return test
}
