package patch

import "slices"

// inMemory sends a function of a socket to code, if the socket is in memory. socket is the *netFD.
func inMemory(function, socket, code string) edit {
	return start(function, "if memory := "+socket+".memory; memory != nil { "+code+" }")
}

func method(name, code string) edit { return inMemory("netFD."+name, "$0", code) }

var netEdits = slices.Concat([]edit{
	splitPipeRead,
	field("netFD", "memory *memorySocket"),
	start("socket", "if runtime.LockstepOn() { return memoryOpen($1, $2, $3, $4, $6, $7, $8, $9) }"),
	start("ipStackCapabilities.probe",
		"$0.ipv4Enabled, $0.ipv6Enabled, $0.ipv4MappedIPv6Enabled = true, true, true; "+
			"if runtime.LockstepOn() { return }"),
	start("supportsMultipathTCP", "if runtime.LockstepOn() { return false }").when(on("linux")),

	method("accept", "return memory.accept()"),
	method("Close", "return memory.close()"),
	method("shutdown", "return memory.shutdown($1)"),
	method("SetDeadline", "return memory.setDeadline($1, true, true)"),
	method("SetReadDeadline", "return memory.setDeadline($1, true, false)"),
	method("SetWriteDeadline", "return memory.setDeadline($1, false, true)"),
	method("Read", "return memory.read($1)"),
	method("readFrom", "count, _, from, err := memory.receive($1); return count, from, err"),
	method("readMsg", "count, flags, from, err := memory.receive($1); return count, 0, flags, from, err"),
	method("Write", "return memory.write($1)"),
	method("writeBuffers", "return memory.writeBuffers($1)"),
	method("writeTo", "return memory.send($1, $2)"),
	method("writeMsg", "return memory.sendMessage($1, $2, $3)"),
	method("dup", escape("asks for the descriptor of a socket")),
	inMemory("setLinger", "$1", "return memory.setLinger($2)"),
	inMemory("setReadBuffer", "$1", "return memory.setBuffer(&memory.receiveBytes, $2)"),
	inMemory("setWriteBuffer", "$1", "return memory.setBuffer(&memory.sendBytes, $2)"),
	inMemory("TCPConn.readFrom", "$0.fd", "return genericReadFrom($0, $1)"),
	inMemory("TCPConn.writeTo", "$0.fd", "return genericWriteTo($0, $1)"),
	// Callers set options here, which have no meaning in memory.
	start("rawConn.Control", "if $0.ok() && $0.fd.memory != nil { return $0.fd.memory.setOption() }"),
	inMemory("rawConn.Read", "$0.fd",
		`return memory.useRaw("raw-read", $1, &memory.readDeadline, memory.isReadable)`).when(onUnix),
	inMemory("rawConn.Write", "$0.fd",
		`return memory.useRaw("raw-write", $1, &memory.writeDeadline, func() bool { return true })`).when(onUnix),
	start("rawConn.Read", escape("asks for the descriptor of a socket")).when(on("windows")),
	start("rawConn.Write", escape("asks for the descriptor of a socket")).when(on("windows")),

	start("conf.mustUseGoResolver", "if runtime.LockstepOn() { return true }"),
	start("Resolver.lookupIP", "if addresses, err, known := memoryLookUp($2, $3); known { return addresses, err }"),
	start("Resolver.dial", "if $0 == nil || $0.Dial == nil { "+escape("asks a name server")+" }"),
},
	byFamily("Inet4"), byFamily("Inet6"), options(),
)

func byFamily(family string) []edit {
	return []edit{
		method("readFrom"+family, "count, _, err := memoryReceive(memory, $1, $2); return count, err"),
		method("readMsg"+family, "count, flags, err := memoryReceive(memory, $1, $4); return count, 0, flags, err"),
		method("writeTo"+family, "return memory.send($1, $2)"),
		method("writeMsg"+family, "if $3 == nil { return memory.sendMessage($1, $2, nil) }; "+
			"return memory.sendMessage($1, $2, $3)"),
	}
}

func options() []edit {
	edits := []edit{inMemory("setKeepAliveIdleAndInterval", "$1", "return memory.setOption()").when(on("windows"))}
	for _, function := range []string{
		"setNoDelay", "setKeepAlive", "setKeepAliveIdle", "setKeepAliveInterval", "setKeepAliveCount",
	} {
		edits = append(edits, inMemory(function, "$1", "return memory.setOption()"))
	}
	return edits
}
