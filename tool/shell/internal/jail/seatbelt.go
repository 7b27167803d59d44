package jail

import (
	"fmt"
	"strings"
)

// What any program needs in order to start. No Mach service that reaches the keychain, the
// clipboard or other applications is on the list.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow signal process-info* (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
`

const seatbeltNetwork = `(allow system-socket)
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))
`

// Seatbelt returns the arguments with which sandbox-exec runs p. Paths go in as parameters, so no
// file name can change the profile.
func (p *Process) Seatbelt() []string {
	var args []string
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	if p.Network {
		profile.WriteString(seatbeltNetwork)
	}
	write := func(path string, formats ...string) {
		name := fmt.Sprint("P", len(args)/2)
		args = append(args, "-D", name+"="+path)
		for _, format := range formats {
			fmt.Fprintf(&profile, format+"\n", `(param "`+name+`")`)
		}
	}
	const noWrite = "(deny file-write* (subpath %s))"
	rules := p.Rules.sorted() // in a profile too, the last match wins
	for _, rule := range rules {
		switch rule.Access {
		case Read:
			write(rule.Path, "(allow file-read* file-map-executable (subpath %s))", noWrite)
		case Write:
			write(rule.Path, "(allow file-read* file-map-executable file-write* (subpath %s))", "(deny file-write-unlink (literal %s))")
		case Frozen, Pinned:
			write(rule.Path, noWrite)
		case Private, Hidden, Blocked, Masked: // git can still see that a tracked file is unchanged
			write(rule.Path, "(deny file-read* file-write* (subpath %s))", "(allow file-read-metadata (subpath %s))")
		case None, Link, Given:
		}
	}
	for _, rule := range rules {
		if rule.Access == Write {
			for _, dir := range rules.ancestors(rule.Path) {
				write(dir, "(deny file-write-unlink (literal %s))")
			}
		}
	}
	return append(append(args, "-p", profile.String()), p.Args...)
}
