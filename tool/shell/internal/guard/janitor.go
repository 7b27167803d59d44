package guard

import (
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/errand/errand/tool/internal/trust"
)

// janitorScript remembers the last line that it is sent, and runs it when its input ends: which,
// unless the line is empty, means that the host was killed. It first lets the sandbox die.
const janitorScript = `nl='
'
drop() { [ -k "$1" ] && { flock -w 1 9 && { rmdir "$1" || rm -f "$1"; }; } 9<"$1"; }
refuse() { [ ! -e "$1" ] || mv "$1" "$1` + refusedSuffix + `"; }
while read -r line; do chores=$line; done
[ -z "$chores" ] || { sleep 0.2; eval "$chores"; }`

// A janitor is a process that outlives a killed host, to tidy up for it. It starts with the first chore.
type janitor struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	chores string
}

// chores returns the janitor's line for this period.
func (g *Guard) chores() string {
	var line strings.Builder
	quote := strings.NewReplacer("'", `'\''`, "\n", `'"$nl"'`)
	for _, path := range slices.Sorted(maps.Keys(g.held)) {
		fmt.Fprintf(&line, "drop '%s';", quote.Replace(path))
	}
	for _, path := range g.absent {
		// Only at the top of a writable folder, where no link can be put in the way.
		if dir := trust.Resolve(filepath.Dir(path)); g.writable(dir) && g.area.At(dir).Path == dir {
			fmt.Fprintf(&line, "refuse '%s';", quote.Replace(dir+"/"+filepath.Base(path)))
		}
	}
	return line.String()
}

func (j *janitor) assign(chores string) error {
	if chores == j.chores {
		return nil
	}
	if j.cmd != nil {
		if _, err := io.WriteString(j.input, chores+"\n"); err == nil {
			j.chores = chores
			return nil
		}
		j.dismiss() // someone has ended it
	}
	cmd := &exec.Cmd{
		Path: "/bin/sh", Args: []string{"errand-janitor", "-c", janitorScript}, Dir: "/",
		Env: []string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin"}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("starting the process that tidies up: %w", err)
	}
	j.cmd, j.input, j.chores = cmd, input, chores
	_, err = io.WriteString(input, chores+"\n")
	return err
}

func (j *janitor) dismiss() {
	if j.cmd != nil {
		j.input.Close()
		_ = j.cmd.Wait() // it has nothing to report
	}
	*j = janitor{}
}
