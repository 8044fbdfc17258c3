package campaign

import (
	"runtime"
	"runtime/debug"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/internal/worker"
)

// Serve turns this process into a worker for the suites.
func Serve(suites []suite.Suite) {
	// Cases on real goroutines get a few processors. The explorer needs one.
	realThreads := min(max(runtime.GOMAXPROCS(0), 2), 4)
	drivers := map[worker.Variant]*driver.Driver{}
	keepHeadroom := func() {}
	defer func() { keepHeadroom() }()
	worker.Serve(func(request worker.Request) (*driver.Driver, error) {
		switch {
		case request.Alone:
			debug.SetGCPercent(50)
		case len(drivers) == 0:
			keepHeadroom = check.MakeHeadroom()
		}
		if request.Variant.Real {
			runtime.GOMAXPROCS(realThreads)
		} else {
			runtime.GOMAXPROCS(1)
		}
		var err error
		if drivers[request.Variant] == nil {
			drivers[request.Variant], err = driverFor(suites, request.Variant)
		}
		return drivers[request.Variant], err
	})
}

func driverFor(suites []suite.Suite, variant worker.Variant) (*driver.Driver, error) {
	of, err := check.Find(suites, variant.Suite)
	if err != nil {
		return nil, err
	}
	return check.NewDriver(of, suite.Params{Large: variant.Large}), nil
}
