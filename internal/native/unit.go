package native

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"sort"

	"github.com/lockstep/lockstep/internal/search"
)

// A unit is what the debugging information says of one compiled file.
type unit struct {
	lines []dwarf.LineEntry // by address
	files []*dwarf.LineFile
	// functions has each before those that are inlined into it.
	functions []function
	names     map[dwarf.Offset]string
	origins   map[dwarf.Offset]dwarf.Offset // where an entry without a name has its name
}

type function struct {
	entry              dwarf.Offset
	ranges             [][2]uint64
	callFile, callLine int64 // if it is inlined
}

// readUnit reads the unit that reader has just returned.
func readUnit(debug *dwarf.Data, reader *dwarf.Reader, root *dwarf.Entry) *unit {
	u := &unit{names: map[dwarf.Offset]string{}, origins: map[dwarf.Offset]dwarf.Offset{}}
	if table, _ := debug.LineReader(root); table != nil {
		for line := (dwarf.LineEntry{}); table.Next(&line) == nil; {
			u.lines = append(u.lines, line)
		}
		// One sequence may end where the next begins.
		slices.SortStableFunc(u.lines, func(a, b dwarf.LineEntry) int {
			return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(number(b.EndSequence), number(a.EndSequence)))
		})
		u.files = table.Files()
	}
	for entry, _ := reader.Next(); entry != nil && entry.Tag != dwarf.TagCompileUnit; entry, _ = reader.Next() {
		if entry.Tag == dwarf.TagSubprogram || entry.Tag == dwarf.TagInlinedSubroutine {
			u.addFunction(debug, entry)
		}
	}
	return u
}

func (u *unit) addFunction(debug *dwarf.Data, entry *dwarf.Entry) {
	if name, named := entry.Val(dwarf.AttrName).(string); named {
		u.names[entry.Offset] = name
	}
	for _, attribute := range []dwarf.Attr{dwarf.AttrAbstractOrigin, dwarf.AttrSpecification} {
		if origin, refers := entry.Val(attribute).(dwarf.Offset); refers {
			u.origins[entry.Offset] = origin
		}
	}
	if ranges, _ := debug.Ranges(entry); len(ranges) > 0 {
		added := function{entry: entry.Offset, ranges: ranges}
		added.callFile, _ = entry.Val(dwarf.AttrCallFile).(int64)
		added.callLine, _ = entry.Val(dwarf.AttrCallLine).(int64)
		u.functions = append(u.functions, added)
	}
}

func (u *unit) nameOf(entry dwarf.Offset) string {
	const longestChain = 4
	for range longestChain {
		if name, named := u.names[entry]; named {
			return name
		}
		entry = u.origins[entry]
	}
	return ""
}

// framesAt returns the function at an address, and then those that it is inlined into.
func (u *unit) framesAt(address uint64) (frames []search.Frame) {
	after := sort.Search(len(u.lines), func(index int) bool { return u.lines[index].Address > address })
	if after == 0 || u.lines[after-1].File == nil {
		return nil
	}
	place := search.Frame{File: u.lines[after-1].File.Name, Line: u.lines[after-1].Line}
	has := func(span [2]uint64) bool { return span[0] <= address && address < span[1] }
	for _, each := range slices.Backward(u.functions) {
		if !slices.ContainsFunc(each.ranges, has) {
			continue
		}
		place.Function = u.nameOf(each.entry)
		if each.callLine == 0 || each.callFile >= int64(len(u.files)) || u.files[each.callFile] == nil {
			break
		}
		frames = append(frames, place)
		place = search.Frame{File: u.files[each.callFile].Name, Line: int(each.callLine)}
	}
	return append(frames, place)
}
