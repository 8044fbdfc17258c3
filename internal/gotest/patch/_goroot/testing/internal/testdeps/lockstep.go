package testdeps

// Every test binary links this package, and through it lockstep's own main.
import _ "internal/lockstep/testmain"
