package jail

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// namespaceUsage measures the processes in the namespace whose first process is pid.
func namespaceUsage(pid int, maxMemory int64) (used usage) {
	proc := fmt.Sprintf("/proc/%d/root/proc", pid)
	inner, err := os.Stat(proc)
	if outer, _ := os.Stat("/proc"); err != nil || os.SameFile(inner, outer) {
		return used // the sandbox is still being set up
	}
	processes, _ := filepath.Glob(proc + "/[1-9]*")
	for _, process := range processes {
		status, _ := os.ReadFile(process + "/status")
		used.processes += int(sum(status, "Threads:"))
		used.memory += sum(status, "RssAnon:", "RssShmem:") << 10
	}
	if used.memory <= maxMemory {
		return used
	}
	// That counted pages once for each process that shares them. The exact figure is slow to get.
	used.memory = 0
	for _, process := range processes {
		figures, err := os.ReadFile(process + "/smaps_rollup")
		if err != nil {
			figures, _ = os.ReadFile(process + "/status")
		}
		used.memory += sum(figures, "Pss_Anon:", "Pss_Shmem:", "RssAnon:", "RssShmem:") << 10
	}
	return used
}

// sum adds up the numbers on the lines of a file in /proc that have the labels.
func sum(file []byte, labels ...string) (total int64) {
	for line := range strings.Lines(string(file)) {
		for _, label := range labels {
			if rest, ok := strings.CutPrefix(line, label); ok {
				n, _ := strconv.ParseInt(strings.Trim(rest, " \t\nkB"), 10, 64)
				total += n
			}
		}
	}
	return total
}
