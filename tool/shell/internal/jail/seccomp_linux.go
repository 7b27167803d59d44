package jail

import (
	"encoding/binary"
	"runtime"

	"golang.org/x/sys/unix"
)

// filter returns a seccomp program that closes what namespaces leave open: the user's kernel
// keyring, sockets to the hypervisor and, if the host's network is shared, its abstract Unix sockets.
func filter(network bool) string {
	const (
		number, architecture, firstArgument = 0, 4, 16 // offsets in the kernel's seccomp_data
		x32                                 = 1 << 30  // a second set of numbers on amd64

		load   = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		equal  = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		answer = unix.BPF_RET | unix.BPF_K
	)
	allow := unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ALLOW}
	deny := unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
	var program []unix.SockFilter
	denyEach := func(values ...uint32) {
		for _, value := range values {
			program = append(program, unix.SockFilter{Code: equal, K: value, Jf: 1}, deny)
		}
	}
	// These two can also run 32-bit programs, whose calls have other numbers.
	native := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}
	if arch, ok := native[runtime.GOARCH]; ok {
		program = append(program, unix.SockFilter{Code: load, K: architecture}, unix.SockFilter{Code: equal, K: arch, Jt: 1}, deny)
	}
	program = append(program, unix.SockFilter{Code: load, K: number},
		unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K, K: x32, Jf: 1}, deny)
	denyEach(unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_IO_URING_SETUP) // the last can make sockets too
	program = append(program, unix.SockFilter{Code: equal, K: unix.SYS_SOCKET, Jt: 1}, allow, unix.SockFilter{Code: load, K: firstArgument})
	denyEach(unix.AF_VSOCK)
	if network {
		denyEach(unix.AF_UNIX)
	}
	encoded, _ := binary.Append(nil, binary.NativeEndian, append(program, allow)) // its size is fixed
	return string(encoded)
}
