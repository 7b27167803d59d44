package netguard

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
)

func TestPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: `1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.253.255.255
			172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 198.20.0.0 223.255.255.255
			2001:200::1 2606:4700::1111 2a00:1450::1 ::ffff:1.1.1.1 64:ff9b::1.1.1.1`,
		false: `0.0.0.0 0.1.2.3 10.0.0.1 10.255.255.255 100.64.0.0 100.100.100.200 100.127.255.255 127.0.0.1 127.255.255.254
			168.63.129.16 169.254.169.254 172.16.0.0 172.31.255.255 192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1
			198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 239.255.255.250 240.0.0.1 255.255.255.255
			:: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:169.254.169.254 ::ffff:0:10.0.0.1
			64:ff9b::127.0.0.1 64:ff9b::169.254.169.254 64:ff9b:1::1.1.1.1 100::1 2001::1 2001:db8::1 2002:7f00:1::
			2002:101:101:: 3fff::1 5f00::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1 2606:4700::1111%eth0`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := public(netip.MustParseAddr(address)); got != want {
				t.Errorf("public(%s) = %v", address, got)
			}
		}
	}
	if (rule{{name: "a"}, {prefix: netip.MustParsePrefix("::/0")}}).allows("", netip.AddrPort{}) {
		t.Error("the zero address is allowed")
	}
}

func TestOpenings(t *testing.T) {
	for _, test := range []struct {
		entry, host, resolved string
		want                  bool
	}{
		{"wiki.lan", "WIKI.lan.", "10.0.0.5:443", true},
		{"wiki.lan", "sub.wiki.lan", "10.0.0.5:443", false},
		{"wiki.lan", "10.0.0.5", "10.0.0.5:443", false},
		{"wiki.lan:8080", "wiki.lan", "10.0.0.5:8080", true},
		{"wiki.lan:8080", "wiki.lan", "10.0.0.5:80", false},
		{"localhost", "rebound.example", "127.0.0.1:80", false},
		{"127.0.0.1", "localhost", "127.0.0.1:80", true},
		{"127.0.0.1", "::ffff:127.0.0.1", "[::ffff:127.0.0.1]:80", true},
		{"127.0.0.1", "127.0.0.2", "127.0.0.2:80", false},
		{"127.0.0.1:81", "127.0.0.1", "127.0.0.1:80", false},
		{"::1", "::1", "[::1]:80", true},
		{"[::1]", "::1", "[::1]:80", true},
		{"[::1]:80", "::1", "[::1]:81", false},
		{"10.1.2.3/16", "build.lan", "10.1.200.1:22", true},
		{"10.1.0.0/16", "build.lan", "10.2.0.1:22", false},
		{"fe80::/10", "fe80::1%eth0", "[fe80::1%eth0]:80", true},
	} {
		r, err := parseRule([]string{test.entry})
		if got := r.allows(test.host, netip.MustParseAddrPort(test.resolved)); err != nil || got != test.want {
			t.Errorf("%+v: got %v, %v", test, got, err)
		}
	}
}

func TestMalformedHosts(t *testing.T) {
	for _, entry := range []string{"", "*", "*.lan", "http://wiki.lan", "wiki.lan/path", "a b", "8080", ":8080", "a:0", "a:99999", "10.0.0", "10.0.0.0/33"} {
		if _, err := NewTransport([]string{"wiki.lan", entry}); err == nil {
			t.Errorf("%q is accepted", entry)
		}
	}
}

func TestTransport(t *testing.T) {
	var reached atomic.Int32
	closed := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer closed.Close()
	open := httptest.NewServer(http.RedirectHandler(closed.URL, http.StatusFound))
	defer open.Close()
	get := func(url string, hosts ...string) error {
		transport, err := NewTransport(hosts)
		if err != nil || transport.Proxy != nil {
			t.Fatalf("no transport, or one with a proxy: %v", err)
		}
		defer transport.CloseIdleConnections()
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		resp, err := (&http.Client{Transport: transport}).Do(req)
		if err != nil {
			return err
		}
		return resp.Body.Close()
	}

	var entry string
	for _, url := range []string{closed.URL, open.URL} {
		refused, ok := errors.AsType[*RefusedError](get(url, open.Listener.Addr().String()))
		if !ok || reached.Load() > 0 {
			t.Fatalf("%s was not refused", url)
		}
		entry = refused.Entry()
	}
	if err := get(closed.URL, entry); err != nil || reached.Load() != 1 {
		t.Errorf("the suggested entry %s does not open the address: %v", entry, err)
	}
}
