// Package junit writes results as JUnit XML, which CI systems show.
package junit

import (
	"encoding/xml"
	"fmt"
	"slices"
)

// A Suite is a list of tests.
type Suite struct {
	totals
	Properties []Property `xml:"properties>property"`
	Cases      []Case     `xml:"testcase"`
}

// NewSuite counts its cases.
func NewSuite(name string, seconds Seconds, properties []Property, cases []Case) Suite {
	suite := Suite{totals{Name: name, Time: seconds, Tests: len(cases)}, properties, cases}
	for _, each := range cases {
		switch {
		case each.Failure != nil:
			suite.Failures++
		case each.Error != nil:
			suite.Errors++
		case each.Skipped != nil:
			suite.Skipped++
		}
	}
	return suite
}

// totals are the attributes that <testsuites> and <testsuite> share.
type totals struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     Seconds `xml:"time,attr"`
}

// A Property says something of a whole suite.
type Property struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

// A Case has passed unless it has a Problem.
type Case struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Time    Seconds  `xml:"time,attr"`
	Failure *Problem `xml:"failure"`
	Error   *Problem `xml:"error"`
	Skipped *Problem `xml:"skipped"`
	Output  string   `xml:"system-out,omitempty"`
}

// A Problem has a line, and perhaps more.
type Problem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// Seconds are written without an exponent, which JUnit's schemas do not allow.
type Seconds float64

// MarshalText implements encoding.TextMarshaler.
func (s Seconds) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", s), nil }

// Encode returns the file.
func Encode(name string, suites ...Suite) ([]byte, error) {
	report := struct {
		XMLName xml.Name `xml:"testsuites"`
		totals
		Suites []Suite `xml:"testsuite"`
	}{totals: totals{Name: name}, Suites: suites}
	for _, each := range suites {
		report.Tests += each.Tests
		report.Failures += each.Failures
		report.Errors += each.Errors
		report.Skipped += each.Skipped
		report.Time += each.Time
	}
	content, err := xml.MarshalIndent(report, "", "  ")
	return slices.Concat([]byte(xml.Header), content, []byte("\n")), err
}
