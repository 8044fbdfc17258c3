package graph

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/runtime/cores"
)

// dotEscapes keeps a name text within a quoted label, where Graphviz also reads HTML's entities.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`, "\r", `\n`, "\x00", " ")

// WriteDOT draws the nodes and edges in Graphviz's language. A node is known by
// its index, and labelled with that, its name and any blocks. Dummies are dashed.
func (d *Definition) WriteDOT(to io.Writer) error {
	out := bufio.NewWriter(to) // which keeps the first error for Flush
	fmt.Fprintln(out, "digraph {\n  node [shape=box];")
	for index, node := range d.nodes {
		label := strings.TrimSpace(strconv.Itoa(index) + " " + node.Name)
		if node.Blocks > 1 {
			label += fmt.Sprintf("\n%d blocks", node.Blocks)
		}
		style := "solid"
		if node.Shape == cores.None {
			style = "dashed"
		}
		fmt.Fprintf(out, "  %d [label=\"%s\", style=%s];\n", index, dotEscapes.Replace(strings.ToValidUTF8(label, "?")), style)
	}
	for index := range d.nodes {
		for _, earlier := range d.Predecessors(index) {
			fmt.Fprintf(out, "  %d -> %d;\n", earlier, index)
		}
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}
