package patch

import (
	"fmt"
	"go/ast"
	"regexp"
	"strings"
)

// The functions of sync/atomic are assembly, which the compiler replaces by instructions where it knows
// them by name. So each gets two more names here. rawF is the assembly, and lockstepF takes a step around it.
// F itself is linked to lockstepF, and users' packages are compiled with [NoIntrinsics].

// NoIntrinsics is the compiler's flag for packages whose calls of sync/atomic's functions are to be steps.
const NoIntrinsics = "-d=ssa/intrinsics/off"

// atomicKinds gives the kind of step by the beginning of a function's name. The rest are updates.
var atomicKinds = map[string]string{"Load": "Load", "Store": "Store", "CompareAndSwap": "CompareAndSwap"}

const atomicHeader = `package atomic

import (
	"runtime"
	"unsafe"

	"` + carriedRoot + `opcode"
)
`

// atomicTemplate takes the name, a pragma, the signature, the kind, the address, the call, whether
// that wrote, and the return.
const atomicTemplate = `
//go:linkname %[1]s sync/atomic.lockstep%[1]s

//go:linkname raw%[1]s sync/atomic.%[1]s
%[2]s
func raw%[1]s%[3]s

//go:linkname lockstep%[1]s
//go:noinline
func lockstep%[1]s%[3]s {
	stepped := runtime.LockstepBefore(opcode.%[4]s, unsafe.Pointer(%[5]s))
	%[6]s
	if stepped && %[7]s {
		runtime.LockstepAfter()
	}
	%[8]s
}
`

// patchAtomics makes the methods of sync/atomic's types call the right names, and returns the file to add.
func patchAtomics(files []*source) string {
	text := atomicHeader
	for _, declaring := range files {
		for _, declaration := range declaring.syntax.Decls {
			function, ok := declaration.(*ast.FuncDecl)
			if !ok || function.Body != nil || !function.Name.IsExported() {
				continue
			}
			text += declaring.wrapAtomic(function)
			declaring.dropLinkname(function.Name.Name)
			for _, file := range files {
				prefix := "lockstep"
				if strings.Contains(file.text, "type Value struct") {
					prefix = "raw"
				}
				file.apply(replace("", function.Name.Name, prefix+function.Name.Name))
			}
		}
	}
	return text
}

// dropLinkname makes a comment of Go's own directive for a function, since it can have only one.
func (s *source) dropLinkname(function string) {
	directive := regexp.MustCompile(`(?m)^//go:linkname(std)? ` + function + `\b`)
	if found := directive.FindStringIndex(s.text); found != nil {
		s.splices = append(s.splices, splice{found[0], found[1], "//"})
	}
}

// valueEdits make one step of each method of atomic.Value, which is several atomic operations inside.
var valueEdits = []edit{
	start("Value.Load", step("Load")),
	start("Value.Store", write("Store")),
	start("Value.Swap", write("Update")),
	start("Value.CompareAndSwap", write("Update")),
}

func (s *source) wrapAtomic(function *ast.FuncDecl) string {
	name, kind := function.Name.Name, "Update"
	for prefix, known := range atomicKinds {
		if strings.HasPrefix(name, prefix) {
			kind = known
		}
	}
	var arguments []string
	for _, group := range function.Type.Params.List {
		for _, parameter := range group.Names {
			arguments = append(arguments, parameter.Name)
		}
	}
	call, end := fmt.Sprintf("raw%s(%s)", name, strings.Join(arguments, ", ")), ""
	if function.Type.Results != nil {
		call, end = "result := "+call, "return result"
	}
	wrote := map[string]string{"Load": "false", "CompareAndSwap": "result"}[kind]
	if wrote == "" {
		wrote = "true"
	}
	// What a pointer operation stores does escape.
	pragma := "//go:noescape"
	if strings.HasSuffix(name, "Pointer") {
		pragma = "//"
	}
	signature := s.text[s.offset(function.Type.Params.Pos()):s.offset(function.End())]
	return fmt.Sprintf(atomicTemplate, name, pragma, signature, kind, arguments[0], call, wrote, end)
}
