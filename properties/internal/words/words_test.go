package words

import (
	"fmt"
	"testing"
)

func TestWords(t *testing.T) {
	list, value := List[int]{"push", "pop"}, 0
	if err := list.Parse(&value, []byte("pop")); err != nil || list.Word(value) != "pop" {
		t.Errorf("pop was read as %d, %v", value, err)
	}
	for _, test := range [][2]string{
		{fmt.Sprint(list.Parse(&value, []byte("peek"))), `"peek" is not one of push, pop`},
		{fmt.Sprint(list.Check("kind", 2)), "kind is 2, outside 0 to 1"},
		{fmt.Sprint(list.Check("kind", 1)), "<nil>"},
		{list.Word(-1), "unknown(-1)"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %s, want %s", test[0], test[1])
		}
	}
}
