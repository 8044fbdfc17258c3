package faulty_test

import "testing"

func TestDeclaredTwice(*testing.T) {}
