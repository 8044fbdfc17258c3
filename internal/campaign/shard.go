package campaign

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// maxShards leaves every shard more seeds than it can ever run.
const maxShards = 100_000

// Shard is one of Count disjoint parts of a campaign, numbered from 0.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

func (s Shard) valid() bool { return 0 <= s.Index && s.Index < s.Count && s.Count <= maxShards }

// caseSeed gives the seed of a shard's case number n. Every seed is Index
// modulo Count, so shards stay disjoint even if their campaign seeds differ,
// and below 2^53, so that any JSON reader keeps it exact.
func (s Shard) caseSeed(campaignSeed, n uint64) uint64 {
	count := uint64(s.Count)
	first := rand.NewPCG(campaignSeed, 0).Uint64() % (1 << 52 / count)
	return (first+n)*count + uint64(s.Index)
}

// FindShard reads the flag's "I/N". Without one it asks the environment of a
// Slurm job array or a Kubernetes Indexed Job, and otherwise gives 0/1.
func FindShard(flag string, getenv func(string) string) (Shard, error) {
	const slurm, kubernetes, total = "SLURM_ARRAY_TASK_ID", "JOB_COMPLETION_INDEX", "LOCKSTEP_SHARDS"
	switch {
	case flag != "":
		return parseShard("--shard", flag)
	case getenv(slurm) != "" && getenv(total) != "":
		return parseShard(slurm+"/"+total, getenv(slurm)+"/"+getenv(total))
	case getenv(slurm) != "":
		return slurmShard(getenv)
	case getenv(kubernetes) != "" && getenv(total) != "":
		return parseShard(kubernetes+"/"+total, getenv(kubernetes)+"/"+getenv(total))
	case getenv(kubernetes) != "":
		return Shard{}, fmt.Errorf("%s is set, but Kubernetes does not say how many shards there are: "+
			"set %s to the Job's completions, or give --shard I/N", kubernetes, total)
	}
	return Shard{0, 1}, nil
}

func parseShard(source, text string) (Shard, error) {
	before, after, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if shard := (Shard{index, count}); indexErr == nil && countErr == nil && shard.valid() {
		return shard, nil
	}
	return Shard{}, fmt.Errorf("%s is %q: expected I/N, with I from 0 to N-1 and N at most %d",
		source, text, maxShards)
}

// slurmShard numbers the tasks of an evenly spaced array, such as 1-8 or 0-20:5, from 0.
func slurmShard(getenv func(string) string) (Shard, error) {
	number := func(name string, fallback int) int {
		text := getenv("SLURM_ARRAY_TASK_" + name)
		if text == "" {
			return fallback
		}
		if value, err := strconv.Atoi(text); err == nil {
			return value
		}
		return -1
	}
	id, first, step := number("ID", -1), number("MIN", 0), max(number("STEP", 1), 1)
	count := number("COUNT", (number("MAX", -step)-first)/step+1)
	last := first + (count-1)*step
	shard := Shard{(id - first) / step, count}
	if first < 0 || !shard.valid() || (id-first)%step != 0 || number("MAX", last) != last {
		return Shard{}, fmt.Errorf("cannot place SLURM_ARRAY_TASK_ID %q in an evenly spaced job array: "+
			"set LOCKSTEP_SHARDS, or give --shard I/N", getenv("SLURM_ARRAY_TASK_ID"))
	}
	return shard, nil
}
