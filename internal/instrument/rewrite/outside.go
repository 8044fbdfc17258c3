package rewrite

import (
	"regexp"
	"strings"
)

// The standard library is not rewritten. These tables say which parts of it do
// I/O, wait on real locks or clocks, or start goroutines.

// A rule wraps the functions of a package whose names match, or that do not.
type rule struct {
	wrapper      string // a function of the package standin
	only, except *regexp.Regexp
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile("^(" + pattern + ")$") }

func only(wrapper, names string) rule { return rule{wrapper: wrapper, only: whole(names)} }

func allBut(wrapper, names string) rule { return rule{wrapper: wrapper, except: whole(names)} }

// The first rule that applies to a function wins.
var rules = map[string][]rule{
	"crypto/tls":    {only("Outside", "Dial.*|Listen|NewListener|Client|Server|LoadX509KeyPair")},
	"database/sql":  {only("Registration", "Register"), only("Outside", "Open.*")},
	"expvar":        {only("Registration", "Publish|New.*")},
	"fmt":           {only("Outside", "Scan.*")},
	"html/template": {only("Query", "ParseFiles|ParseGlob")},
	"io":            {only("Outside", "Pipe")},
	"io/ioutil":     {allBut("Query", "NopCloser|ReadAll")},
	"log/syslog":    {allBut("Outside", "")},
	"net":           {only("Outside", "Dial.*|Listen.*|Lookup.*|Resolve.*|File.*|Pipe"), only("Query", "Interface.*")},
	"net/http": {
		only("Registration", "Handle|HandleFunc"),
		only("Outside", "Get|Head|Post.*|ListenAndServe.*|Serve|ServeTLS|ServeFile|FileServer|TimeoutHandler"),
	},
	"net/http/httptest": {only("Outside", "New.*Server")},
	"net/rpc":           {only("Outside", "Dial.*|NewClient.*|Serve.*|Accept")},
	"net/rpc/jsonrpc":   {allBut("Outside", "")},
	"net/smtp":          {only("Outside", "Dial|SendMail")},
	"os": {
		only("Outside", "StartProcess|Pipe"),
		allBut("Query", "Is.*|.*[eE]nv|Environ|Expand|Get.*|Hostname|Executable|NewSyscallError|SameFile|TempDir|User.*Dir"),
	},
	"os/exec":       {only("Query", "LookPath")},
	"os/signal":     {only("Outside", "Notify.*")},
	"os/user":       {allBut("Query", "")},
	"path/filepath": {only("Query", "Walk.*|Glob|EvalSymlinks")},
	"plugin":        {allBut("Outside", "")},
	// Labels are where the explorer keeps a goroutine's thread.
	"runtime/pprof": {only("Outside", "Do|SetGoroutineLabels|StartCPUProfile|Lookup|Profiles"), only("Registration", "NewProfile")},
	"runtime/trace": {only("Outside", "Start")},
	"syscall":       {allBut("Query", "Get(e?[ug]id|p?pid|env|pagesize)|.*(From|To)(String|Timespec|Timeval|Nsec)")},
	"testing":       {only("Outside", "AllocsPerRun|Benchmark")},
	"text/template": {only("Query", "ParseFiles|ParseGlob")},
}

func wrapperFor(path, name string) string {
	for _, each := range rules[path] {
		if each.only != nil && each.only.MatchString(name) || each.except != nil && !each.except.MatchString(name) {
			return each.wrapper
		}
	}
	return ""
}

func methodWrapperFor(fullName string) string {
	switch {
	case outsideMethods.MatchString(fullName):
		return "Outside"
	case strings.HasPrefix(fullName, "(*log.Logger).Fatal"):
		return "Fatal"
	}
	return ""
}

// outsideMethods are those of types that need no function above to be of use.
var outsideMethods = whole(`\(\*(` +
	`(net|crypto/tls)\.(Dialer|ListenConfig|Resolver)\)\.(Dial|Listen|Lookup).*|` +
	`net/http\.(Client|Transport|Server)\)\.(Do|Get|Head|Post.*|RoundTrip|ListenAndServe.*|Serve.*)|` +
	`os/exec\.Cmd\)\.(Run|Start|Output|CombinedOutput|.*Pipe))`)

var outsideVariables = []string{"os.Stdin", "net/http.DefaultTransport"}

// reflectedMethods are those that standin.Reflected has.
var reflectedMethods = []string{
	"(reflect.Value).Len", "(reflect.Value).Close", "(reflect.Value).Send", "(reflect.Value).TrySend",
	"(reflect.Value).Recv", "(reflect.Value).TryRecv", "(reflect.Value).MapKeys",
}
