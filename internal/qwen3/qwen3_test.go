package qwen3

import "testing"

func TestLayerHasThePublishedCounts(t *testing.T) {
	layer := Layer(36)
	edges := map[[2]int]bool{}
	for to, node := range layer {
		for _, from := range node.After {
			if from >= to || edges[[2]int{from, to}] {
				t.Errorf("%s: the edge from node %d is repeated or points backwards", node.Name, from)
			}
			edges[[2]int{from, to}] = true
		}
	}
	if len(layer) != LayerNodes || len(edges) != LayerEdges {
		t.Errorf("got %d nodes and %d edges, want %d and %d", len(layer), len(edges), LayerNodes, LayerEdges)
	}
	if OuterTasks != 47 || Nodes != 11080 {
		t.Errorf("got %d outer tasks and %d nodes, want 47 and 11080", OuterTasks, Nodes)
	}
}

func TestAttentionIsTheOnlyGangAndFitsTheDevice(t *testing.T) {
	for clusters, want := range map[int]int{1: 1, 24: 24, 36: 24} {
		var gangs []Node
		for _, node := range Layer(clusters) {
			if node.SyncStart {
				gangs = append(gangs, node)
			}
		}
		if len(gangs) != 1 || gangs[0].Shape != MIX || gangs[0].Blocks != want {
			t.Errorf("%d clusters: got gangs %+v, want one MIX of %d blocks", clusters, gangs, want)
		}
	}
}
