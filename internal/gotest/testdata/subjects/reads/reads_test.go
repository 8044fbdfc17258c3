// Package reads has parsers that assume whole reads. The "want" comments are for --split-reads.
package reads

import (
	"bufio"
	"io"
	"net"
	"os"
	"testing"
)

func header(t *testing.T, from io.Reader, to io.Writer) {
	go to.Write([]byte("size"))
	buffer := make([]byte, 4)
	if from.Read(buffer); string(buffer) != "size" {
		t.Fatal("a bad header")
	}
}

func connect() (client, server net.Conn) {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	client, _ = net.Dial("tcp", listener.Addr().String())
	server, _ = listener.Accept()
	return client, server
}

func TestConnection(t *testing.T) { // want unplaced violated: the read returns at most
	client, server := connect()
	header(t, client, server)
}

func TestIOPipe(t *testing.T) { // want unplaced violated: the read returns at most
	reader, writer := io.Pipe()
	header(t, reader, writer)
}

func TestNetPipe(t *testing.T) { // want unplaced violated: the read returns at most
	near, far := net.Pipe()
	header(t, near, far)
}

func TestSystemPipe(t *testing.T) { // want unplaced violated: the read returns at most
	reader, writer, _ := os.Pipe()
	header(t, reader, writer)
}

func TestACarefulParser(t *testing.T) {
	client, server := connect()
	go server.Write([]byte("a whole line\n"))
	if line, _ := bufio.NewReader(client).ReadString('\n'); line != "a whole line\n" {
		t.Fatal(line)
	}
}
