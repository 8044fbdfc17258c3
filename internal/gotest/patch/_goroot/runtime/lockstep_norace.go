//go:build !race

package runtime

func lockstepRaces() int      { return 0 }
func lockstepRaceHeed()       {}
func lockstepRaceAcquireRun() {}
