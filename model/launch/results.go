package launch

// Mix folds a word into a hash. It is the whole arithmetic of the generated
// kernels, and the order of its calls shows in the result.
func Mix(hash, word uint64) uint64 {
	hash = (hash ^ word) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29 + 1
}

// Results returns one of a graph's boundary buffers, a word for each node, as it
// is after running the launches one by one and their nodes in order. Only the
// blocks that were seen to finish are run, which after a failure is not all.
//
// A block mixes into its node's word the launch number, its own index and the
// outputs of the nodes that it reads. That word is also the node's output.
func (j *Judge) Results(graph, buffer int) []uint64 {
	words := make([]uint64, len(j.instances[graph].graph))
	for _, r := range j.launches {
		if r.graphNumber != graph || r.buffer != buffer {
			continue
		}
		for node, blocks := range r.blocks {
			for index, p := range blocks {
				if p != finished {
					continue
				}
				words[node] = Mix(Mix(words[node], uint64(r.number)), uint64(index))
				for _, source := range r.graph[node].Reads {
					words[node] = Mix(words[node], words[source])
				}
			}
		}
	}
	return words
}
