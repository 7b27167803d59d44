package jail

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// profile returns p's profile after the fixed part, with the parameters filled in.
func profile(t *testing.T, p *Process) string {
	t.Helper()
	args := p.Seatbelt()
	at := slices.Index(args, "-p")
	text, ok := strings.CutPrefix(args[at+1], seatbeltBase)
	if !ok || !slices.Equal(args[at+2:], p.Args) {
		t.Fatalf("the arguments are %q", args)
	}
	for pair := range slices.Chunk(args[:at], 2) {
		name, path, _ := strings.Cut(pair[1], "=")
		text = strings.ReplaceAll(text, `(param "`+name+`")`, path)
	}
	return text
}

func TestSeatbeltPutsNarrowRulesLast(t *testing.T) {
	p := &Process{Args: []string{"/bin/sh", "-c", "true"}, Rules: Rules{
		{Path: "/home/w/api/.env", Access: Masked},
		{Path: "/home/w/.git/commondir", Access: Pinned},
		{Path: "/home/w/.git/config", Access: Frozen},
		{Path: "/home/w", Access: Write},
		{Path: "/home/w", Access: Read},
		{Path: "/home", Access: Private},
		{Path: "/etc", Access: Link, Data: "private/etc"},
		{Path: "/bin", Access: Read},
	}}
	const want = `(allow file-read* file-map-executable (subpath /bin))
(deny file-write* (subpath /bin))
(deny file-read* file-write* (subpath /home))
(allow file-read-metadata (subpath /home))
(allow file-read* file-map-executable file-write* (subpath /home/w))
(deny file-write-unlink (literal /home/w))
(deny file-write* (subpath /home/w/.git/commondir))
(deny file-write* (subpath /home/w/.git/config))
(deny file-read* file-write* (subpath /home/w/api/.env))
(allow file-read-metadata (subpath /home/w/api/.env))
(deny file-write-unlink (literal /home/w/api))
(deny file-write-unlink (literal /home/w/.git))
`
	if diff := cmp.Diff(want, profile(t, p)); diff != "" {
		t.Error(diff)
	}
}

func TestSeatbeltGrantsTheNetworkOnlyOnRequest(t *testing.T) {
	if text := seatbeltBase + profile(t, &Process{}); !strings.Contains(text, "(deny default)") || strings.Contains(text, "network") {
		t.Errorf("by default the profile is %s", text)
	}
	if text := profile(t, &Process{Network: true}); !strings.Contains(text, "(allow network-outbound (remote ip") {
		t.Errorf("with the network the profile is %s", text)
	}
}

func TestSeatbeltKeepsNamesOutOfTheProfile(t *testing.T) {
	const path = `/w/")) (allow default) ;`
	args := (&Process{Rules: Rules{{Path: path, Access: Blocked}}}).Seatbelt()
	if args[1] != "P0="+path || strings.Contains(args[3], "allow default") {
		t.Errorf("the arguments are %q", args)
	}
}
