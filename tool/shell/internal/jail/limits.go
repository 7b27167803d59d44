package jail

import (
	"context"
	"fmt"
	"time"
)

// A usage is what a process and its descendants hold together.
type usage struct {
	processes int
	memory    int64
}

// police returns when ctx ends or usage passes a limit. The kernel's own limits are not enough: they
// count each process's memory by itself, and do not count root's processes.
func (p *Process) police(ctx context.Context, measure func() usage) error {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
		}
		switch used := measure(); {
		case used.processes > p.MaxProcesses:
			return fmt.Errorf("stopped for running more than %d processes and threads; run fewer at once (shell.max_processes in config lifts this)", p.MaxProcesses)
		case used.memory > p.MaxMemory:
			return fmt.Errorf("stopped for using more than %d MB of memory; work on less at once (shell.max_memory_mb in config lifts this)", p.MaxMemory>>20)
		}
	}
}
