package campaign

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/junit"
)

const junitClass = "lockstep.stress"

// junit gives a test per suite, of which one fails per group, and one for the campaign being complete.
// That last test has the time that went to no suite's search, so the times add up to the campaign's.
func (s Summary) junit() ([]byte, error) {
	complete := junit.Case{Name: "campaign is complete", Class: junitClass, Time: junit.Seconds(s.seconds())}
	if len(s.Doubts) > 0 {
		complete.Error = &junit.Problem{Message: s.Doubts[0], Text: strings.Join(s.Doubts, "\n")}
	}
	var tests []junit.Case
	for _, suite := range s.Suites {
		tests = append(tests, s.junitCase(suite))
		complete.Time = max(0, complete.Time-junit.Seconds(suite.Seconds))
	}
	tests = append(tests, complete)
	properties := []junit.Property{
		{Name: "seed", Value: fmt.Sprint(s.Seed)}, {Name: "commit", Value: s.Commit},
		{Name: "verdict", Value: string(s.Verdict)},
	}
	return junit.Encode(junitClass, junit.NewSuite(junitClass, junit.Seconds(s.seconds()), properties, tests))
}

func (s Summary) junitCase(suite SuiteTotal) junit.Case {
	test := junit.Case{
		Name:  suite.Name,
		Class: junitClass,
		Time:  junit.Seconds(suite.Seconds),
		Output: fmt.Sprintf("%d cases, %d schedules, goals missed: %q",
			suite.Cases, suite.Schedules, suite.GoalsMissed),
	}
	if suite.Cases == 0 {
		test.Skipped = &junit.Problem{Message: "ran no case"}
	}
	if suite.isUsersTest() {
		test.Name, test.Class = strings.TrimSuffix(suite.Name, " in "+suite.place()), suite.place()
		test.Output = fmt.Sprintf("%d rounds, %d schedules", suite.Cases, suite.Schedules)
	}
	if suite.Inconclusive != "" { // unless it is excused, the campaign's own test has the error
		test.Skipped = &junit.Problem{Message: "inconclusive: " + firstLine(suite.Inconclusive)}
	}
	for _, group := range s.Groups {
		isIn := slices.ContainsFunc(group.Failures, func(failure Failure) bool { return failure.Suite == suite.Name })
		if group.Suite == suite.Name || isIn && suite.isUsersTest() {
			test.Skipped = nil
			test.Failure = &junit.Problem{Message: group.Failures[0].title()}
			for _, failure := range group.Failures {
				test.Failure.Text += fmt.Sprintf("%s\n%s\n%s\n\n",
					failure.title(), failure.Message, failure.replayCommand())
			}
			break
		}
		if isIn {
			test.Skipped = &junit.Problem{Message: "fails along with " + group.Suite + ", which it uses"}
		}
	}
	return test
}
