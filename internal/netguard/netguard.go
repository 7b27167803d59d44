// Package netguard keeps HTTP requests whose address a model may have chosen on the public internet.
package netguard

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"
)

// A RefusedError is a connection that the rule did not let start. It names no cure, since the
// setting that opens a host is the caller's: find it with [errors.As] and suggest Entry.
type RefusedError struct {
	Host    string         // as the URL has it
	Address netip.AddrPort // what Host resolved to
}

func (e *RefusedError) Error() string {
	if ip := e.Address.Addr().String(); ip != e.Host {
		return fmt.Sprintf("%s (%s) is not a public address", e.Host, ip)
	}
	return e.Host + " is not a public address"
}

// Entry is the narrowest entry in a list of hosts that would have opened the address.
func (e *RefusedError) Entry() string {
	return net.JoinHostPort(e.Host, fmt.Sprint(e.Address.Port()))
}

// NewTransport returns a transport that connects only to public addresses and to hosts, each of
// which is a name, name:port, IP, IP:port or CIDR range. The rule is applied to each resolved
// address as it is dialled, so neither a redirect nor a DNS answer gets around it.
//
// Proxy variables are ignored: a proxy resolves names itself, where the rule cannot see them.
func NewTransport(hosts []string) (*http.Transport, error) {
	r, err := parseRule(hosts)
	if err != nil {
		return nil, err
	}
	return &http.Transport{
		DialContext:            r.dial,
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           32,
		IdleConnTimeout:        90 * time.Second,
		TLSHandshakeTimeout:    10 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}, nil
}

func (r rule) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: 15 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
		// What does not parse, such as the ":80" of an empty host, is the zero value, which is refused.
		to, _ := netip.ParseAddrPort(resolved)
		if !r.allows(host, to) {
			return &RefusedError{Host: host, Address: to}
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, address)
}
