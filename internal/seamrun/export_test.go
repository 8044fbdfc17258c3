package seamrun

// RunRealWithin is RunReal with less patience for a hang.
var RunRealWithin = runReal
