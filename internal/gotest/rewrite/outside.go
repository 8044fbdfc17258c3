package rewrite

import "regexp"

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

var systemCalls = []rule{allBut("Query", "Get(e?[ug]id|p?pid|env|pagesize)|.*(From|To)(String|Timespec|Timeval|Nsec)")}

// The first rule that applies to a function wins.
var functions = map[string][]rule{
	"archive/zip":     {only("Query", "OpenReader")},
	"crypto/tls":      {only("Outside", "Dial.*|Listen|NewListener|Client|Server|LoadX509KeyPair")},
	"crypto/x509":     {only("Query", "SystemCertPool")},
	"database/sql":    {only("Registration", "Register"), only("Outside", "Open.*")},
	"debug/buildinfo": {only("Query", "ReadFile")},
	"debug/elf":       {only("Query", "Open")},
	"debug/macho":     {only("Query", "Open.*")},
	"debug/pe":        {only("Query", "Open")},
	"debug/plan9obj":  {only("Query", "Open")},
	"expvar":          {only("Registration", "Publish|New.*")},
	"fmt":             {only("Outside", "Scan.*")},
	"go/build":        {only("Query", "Import.*")},
	"go/importer":     {allBut("Query", "")},
	"go/parser":       {only("Query", "ParseDir")},
	"html/template":   {only("Query", "ParseFiles|ParseGlob")},
	"io":              {only("Outside", "Pipe")},
	"io/ioutil":       {allBut("Query", "NopCloser|ReadAll")},
	"log/syslog":      {allBut("Outside", "")},
	"net":             {only("Outside", "Dial.*|Listen.*|Lookup.*|Resolve.*|File.*|Pipe"), only("Query", "Interface.*")},
	"net/http": {
		only("Registration", "Handle|HandleFunc"),
		only("Outside", "Get|Head|Post.*|ListenAndServe.*|Serve|ServeTLS|ServeFile|FileServer|NewFileTransport|TimeoutHandler"),
	},
	"net/http/cgi":      {only("Outside", "Request|Serve")},
	"net/http/fcgi":     {only("Outside", "Serve")},
	"net/http/httptest": {only("Outside", "New.*Server")},
	"net/http/httputil": {only("Outside", "DumpRequestOut")},
	"net/http/pprof":    {only("Outside", "Index|Profile|Trace")},
	"net/rpc":           {only("Outside", "Dial.*|NewClient.*|Serve.*|Accept")},
	"net/rpc/jsonrpc":   {allBut("Outside", "")},
	"net/smtp":          {only("Outside", "Dial|SendMail")},
	"net/textproto":     {only("Outside", "Dial")},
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
	"syscall":       systemCalls,
	"testing":       {only("Outside", "AllocsPerRun|Benchmark")},
	"text/template": {only("Query", "ParseFiles|ParseGlob")},
	// These are rewritten, but reach the system from assembly.
	"golang.org/x/sys/unix":    systemCalls,
	"golang.org/x/sys/windows": systemCalls,
}

func wrapperFor(rules []rule, name string) string {
	for _, each := range rules {
		if each.only != nil && each.only.MatchString(name) || each.except != nil && !each.except.MatchString(name) {
			return each.wrapper
		}
	}
	return ""
}

// methods wraps the methods of types that need no function above to be of use.
var methods = []rule{
	only("Outside", `\(\*(net|crypto/tls)\.(Dialer|ListenConfig|Resolver)\)\.(Dial|Listen|Lookup).*`),
	only("Outside", `\(\*net/http\.(Client|Transport|Server)\)\.(Do|Get|Head|Post.*|RoundTrip|NewClientConn|ListenAndServe.*|Serve.*)`),
	only("Outside", `\(\*net/http/(cgi\.Handler\)\.ServeHTTP|httptest\.Server\)\.Start.*)`),
	only("Outside", `\(\*os/exec\.Cmd\)\.(Run|Start|Output|CombinedOutput|.*Pipe)`),
	only("Query", `\(\*os\.(File\)\.(Read.*|Seek|Truncate|WriteAt)|Process\)\.(Kill|Signal|Wait))`),
	only("Query", `\(\*(html|text)/template\.Template\)\.Parse(Files|Glob)`),
	only("Query", `\(\*go/build\.Context\)\.(Import.*|MatchFile|SrcDirs)|\(net/http\.Dir\)\.Open`),
	only("Fatal", `\(\*log\.Logger\)\.Fatal.*`),
}

var outsideVariables = []string{"os.Stdin", "net/http.DefaultTransport"}

// reflectedMethods are those that standin.Reflected has.
var reflectedMethods = []string{
	"(reflect.Value).Len", "(reflect.Value).Close", "(reflect.Value).Send", "(reflect.Value).TrySend",
	"(reflect.Value).Recv", "(reflect.Value).TryRecv", "(reflect.Value).MapKeys",
}
