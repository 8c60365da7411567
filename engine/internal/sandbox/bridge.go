package sandbox

import (
	"io"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/autocode/autocode/engine/internal/sandbox/process"
)

// bridgeInterval is how soon a server that starts to listen in the middle of a command is noticed.
const bridgeInterval = 50 * time.Millisecond

// A bridge lets offline commands reach the TCP servers that online ones left running, and no other.
type bridge struct {
	tag     process.Tag
	offline *conn
	mutex   sync.Mutex
	// ports has each listener of the machine by its socket's name, with a line if it is bridged.
	ports map[string]*conn
	done  chan struct{}
}

func newBridge(tag process.Tag, offline *conn) *bridge {
	b := &bridge{tag: tag, offline: offline, ports: map[string]*conn{}, done: make(chan struct{})}
	go func() {
		for tick := time.Tick(bridgeInterval); ; {
			select {
			case <-b.done:
				return
			case <-tick:
				if !b.update() {
					return
				}
			}
		}
	}()
	return b
}

// update opens and closes ports to match the listeners, and reports whether the bridge still stands.
func (b *bridge) update() bool {
	if b == nil {
		return false
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.ports == nil {
		return false
	}
	listening := listeners()
	for socket, port := range b.ports {
		if _, still := listening[socket]; !still {
			if delete(b.ports, socket); port != nil {
				port.close()
			}
		}
	}
	ours := sync.OnceValue(func() map[string]bool { return socketsOf(b.tag) })
	for socket, address := range listening {
		if _, known := b.ports[socket]; !known {
			if b.ports[socket] = nil; ours()[socket] {
				b.ports[socket] = b.open(address)
			}
		}
	}
	return true
}

// open has the offline supervisor listen at an address. If it cannot, commands find the port closed.
func (b *bridge) open(address netip.AddrPort) *conn {
	port, theirs, err := newConn()
	if err != nil {
		return nil
	}
	defer theirs.Close()
	_ = b.offline.send(request{Listen: address}, theirs)
	go func() {
		for {
			files, err := port.receive(new(bool))
			if err != nil || len(files) != 1 {
				closeAll(files)
				return
			}
			go relay(files[0], address)
		}
	}()
	return port
}

func relay(accepted *os.File, address netip.AddrPort) {
	conn, _ := net.FileConn(accepted)
	accepted.Close()
	client, ok := conn.(*net.TCPConn)
	if !ok {
		return
	}
	defer client.Close()
	server, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(address))
	if err != nil {
		return
	}
	defer server.Close()
	var directions sync.WaitGroup
	for _, pair := range [][2]*net.TCPConn{{client, server}, {server, client}} {
		directions.Go(func() {
			_, _ = io.Copy(pair[0], pair[1]) // Either side learns of a failure by the end of the stream.
			_ = pair[0].CloseWrite()
		})
	}
	directions.Wait()
}

func (b *bridge) close() {
	if b == nil {
		return
	}
	close(b.done)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, port := range b.ports {
		if port != nil {
			port.close()
		}
	}
	b.ports = nil
}

// handOut is the supervisor's side of a bridged port. It listens until the line closes.
func handOut(address netip.AddrPort, end *os.File) {
	port, err := connOn(end)
	if err != nil {
		return
	}
	network := "tcp"
	if address.Addr().Is4() {
		network = "tcp4"
	}
	listener, err := net.ListenTCP(network, net.TCPAddrFromAddrPort(address))
	if err != nil {
		port.close()
		return
	}
	go func() {
		_, _ = port.receive(new(bool))
		listener.Close()
	}()
	go func() {
		defer port.close()
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			file, err := conn.File()
			conn.Close()
			if err == nil {
				_ = port.send(true, file)
				file.Close()
			}
		}
	}()
}
