package standin

import "reflect"

// Reflected has the methods of reflect.Value that use a channel or a map's order.
type Reflected reflect.Value

// Len is reflect.Value.Len.
func (r Reflected) Len() int {
	if v := reflect.Value(r); v.Kind() != reflect.Chan {
		return v.Len()
	}
	return Length(reflect.Value(r).UnsafePointer())
}

// Close is reflect.Value.Close.
func (r Reflected) Close() { Close(reflect.Value(r).UnsafePointer()) }

// Send is reflect.Value.Send.
func (r Reflected) Send(value reflect.Value) {
	SelectReflected([]reflect.SelectCase{{Dir: reflect.SelectSend, Chan: reflect.Value(r), Send: value}})
}

// TrySend is reflect.Value.TrySend.
func (r Reflected) TrySend(value reflect.Value) bool {
	chosen, _, _ := SelectReflected([]reflect.SelectCase{
		{Dir: reflect.SelectSend, Chan: reflect.Value(r), Send: value}, {Dir: reflect.SelectDefault},
	})
	return chosen == 0
}

// Recv is reflect.Value.Recv.
func (r Reflected) Recv() (reflect.Value, bool) {
	_, value, ok := SelectReflected([]reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: reflect.Value(r)}})
	return value, ok
}

// TryRecv is reflect.Value.TryRecv.
func (r Reflected) TryRecv() (reflect.Value, bool) {
	_, value, ok := SelectReflected([]reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: reflect.Value(r)}, {Dir: reflect.SelectDefault}})
	return value, ok
}

// MapKeys is reflect.Value.MapKeys.
func (r Reflected) MapKeys() []reflect.Value {
	keys := reflect.Value(r).MapKeys()
	ordered := make([]reflect.Value, 0, len(keys))
	for _, index := range orderOf(len(keys), func(i int) reflect.Value { return keys[i] }) {
		ordered = append(ordered, keys[index])
	}
	return ordered
}

// MakeReflected is Make for a channel that reflect made.
func MakeReflected(c reflect.Value) reflect.Value {
	adopt(c.UnsafePointer(), "channel", c.Cap())
	return c
}

// SelectReflected is reflect.Select.
func SelectReflected(reflected []reflect.SelectCase) (chosen int, received reflect.Value, ok bool) {
	cases, fallback := make([]*Case, len(reflected)), -1
	for i, c := range reflected {
		cases[i] = &Case{send: c.Dir == reflect.SelectSend}
		switch {
		case c.Dir == reflect.SelectDefault:
			fallback = i
		case c.Chan.IsValid():
			if cases[i].address = c.Chan.UnsafePointer(); cases[i].send {
				cases[i].value = element(c.Chan, c.Send).Interface()
			}
		}
	}
	if chosen = Select(fallback >= 0, cases...); chosen < 0 {
		return fallback, reflect.Value{}, false
	}
	if c := cases[chosen]; !c.send {
		return chosen, element(reflected[chosen].Chan, reflect.ValueOf(Peek(&c.value))), !Peek(&c.closed)
	}
	return chosen, reflect.Value{}, false
}

// element converts value to the element type of channel c.
func element(c, value reflect.Value) reflect.Value {
	converted := reflect.New(c.Type().Elem()).Elem()
	if value.IsValid() {
		converted.Set(value)
	}
	return converted
}
