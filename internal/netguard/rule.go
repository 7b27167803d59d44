package netguard

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A rule is the openings that the operator made beside the public internet.
type rule []opening

// An opening is either a name, wherever it resolves to, or a range, by whichever name it is reached.
type opening struct {
	name   string
	prefix netip.Prefix
	port   uint16 // zero means any
}

func parseRule(hosts []string) (rule, error) {
	r := make(rule, len(hosts))
	for i, host := range hosts {
		var ok bool
		if r[i], ok = parseOpening(host); !ok {
			return nil, fmt.Errorf(`%q is not a host; write a name, an IP address or a range, as in "wiki.lan", "localhost:8080" or "10.0.0.0/8"`, host)
		}
	}
	return r, nil
}

func parseOpening(text string) (o opening, ok bool) {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return opening{prefix: prefix}, !prefix.Addr().Is4In6()
	}
	if host, port, err := net.SplitHostPort(text); err == nil {
		n, err := strconv.ParseUint(port, 10, 16)
		if err != nil || n == 0 {
			return o, false
		}
		text, o.port = host, uint16(n)
	} else if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	if ip, err := netip.ParseAddr(text); err == nil {
		ip = bare(ip)
		o.prefix = netip.PrefixFrom(ip, ip.BitLen())
		return o, true
	}
	o.name = canonical(text)
	// Digits alone are a mistyped address, or a port without its host.
	return o, strings.Trim(o.name, "0123456789.") != "" && strings.Trim(o.name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

func canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// bare returns ip in the one spelling that prefixes match.
func bare(ip netip.Addr) netip.Addr { return ip.Unmap().WithZone("") }

// allows reports whether host may be dialled at the address that it resolved to.
func (r rule) allows(host string, to netip.AddrPort) bool {
	return public(to.Addr()) || slices.ContainsFunc(r, func(o opening) bool {
		named := o.name != "" && o.name == canonical(host)
		return (named || o.prefix.Contains(bare(to.Addr()))) && (o.port == 0 || o.port == to.Port())
	})
}

// public reports whether ip is routed on the internet.
func public(ip netip.Addr) bool {
	if !ip.IsValid() || ip.Zone() != "" {
		return false
	}
	ip = ip.Unmap()
	if ip.Is6() {
		b := ip.As16()
		// On a network without IPv4, every IPv4 site is reached through NAT64's 64:ff9b::/96.
		if [12]byte(b[:12]) == [12]byte{0, 0x64, 0xff, 0x9b} {
			return public(netip.AddrFrom4([4]byte(b[12:])))
		}
		if b[0]>>5 != 1 { // all global unicast is in 2000::/3
			return false
		}
	}
	return !slices.ContainsFunc(reserved(), func(p netip.Prefix) bool { return p.Contains(ip) })
}

var reserved = sync.OnceValue(func() (prefixes []netip.Prefix) {
	for _, text := range []string{
		"0.0.0.0/8",        // this host
		"10.0.0.0/8",       // private
		"100.64.0.0/10",    // carrier-grade NAT, and Tailscale
		"127.0.0.0/8",      // loopback
		"168.63.129.16/32", // Azure's host agent, which only looks public
		"169.254.0.0/16",   // link-local, where clouds keep their metadata
		"172.16.0.0/12",    // private
		"192.0.0.0/24",     // protocol assignments
		"192.0.2.0/24",     // documentation
		"192.88.99.0/24",   // 6to4 relays
		"192.168.0.0/16",   // private
		"198.18.0.0/15",    // benchmarking
		"198.51.100.0/24",  // documentation
		"203.0.113.0/24",   // documentation
		"224.0.0.0/3",      // multicast, reserved and broadcast
		"2001::/23",        // protocol assignments, Teredo among them
		"2001:db8::/32",    // documentation
		"2002::/16",        // 6to4
		"3fff::/20",        // documentation
	} {
		prefixes = append(prefixes, netip.MustParsePrefix(text))
	}
	return prefixes
})
