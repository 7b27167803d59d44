//go:build !linux

package jail

import "context"

// Program is the name of the system's sandbox, and Cure says how to get it.
const (
	Program = "sandbox-exec"
	Cure    = "it comes with macOS, in /usr/bin"
)

// Confined runs p under program, which is the path of [Program], and returns the exit status.
func (p *Process) Confined(ctx context.Context, program string) (int, error) {
	p = p.onStage()
	return p.inGroup(ctx, append([]string{program}, p.Seatbelt()...))
}

// CanOverlay reports that only Linux has overlays.
func (*Process) CanOverlay(context.Context, string) bool { return false }
