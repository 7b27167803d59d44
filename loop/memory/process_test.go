package memory_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop/memory"
)

const writerVariable = "ERRAND_TEST_MEMORY_WRITER"

func TestMain(m *testing.M) {
	if name := os.Getenv(writerVariable); name != "" {
		writeForever(os.Args[1], name)
	}
	os.Exit(m.Run())
}

// writeForever prints each text once it is acknowledged. One of them every writer remembers.
func writeForever(dir, name string) {
	m := &memory.Memory{Store: store.New(dir)}
	for lane := range 3 {
		go func() {
			for i, text := 0, "shared"; ; i, text = i+1, fmt.Sprintf("%sx%dx%d", name, lane, i) {
				if _, err := m.Remember(context.Background(), here, text); err != nil {
					panic(err)
				}
				fmt.Println(text)
			}
		}()
	}
	select {}
}

// killWriter starts a writer, kills it a while after its nth acknowledgement, and returns them all.
func killWriter(t *testing.T, dir, name string, n int, while time.Duration) (acknowledged []string) {
	var complaint strings.Builder
	cmd := exec.CommandContext(t.Context(), os.Args[0], dir)
	cmd.Env, cmd.Stderr = append(os.Environ(), writerVariable+"="+name), &complaint
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Error(err)
		return nil
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if acknowledged = append(acknowledged, lines.Text()); len(acknowledged) == n {
			time.AfterFunc(while, func() { _ = cmd.Process.Kill() })
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.Exited() {
		t.Errorf("%s ended by itself: %v\n%s", name, err, &complaint)
	}
	return acknowledged
}

func TestProcessesShareAStoreAndSurviveKills(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(6, 9))
	for round := range 5 {
		var writers sync.WaitGroup
		var acknowledged [2][]string
		for i := range acknowledged {
			n, while := 4+random.IntN(30), time.Duration(random.IntN(3000))*time.Microsecond
			writers.Go(func() { acknowledged[i] = killWriter(t, dir, fmt.Sprintf("r%dw%d", round, i), n, while) })
		}
		writers.Wait()
		m := open(t, dir)
		for _, texts := range acknowledged {
			for _, text := range texts {
				want(t, query(t, m, here, text), text)
			}
		}
		m.Store.Close() // so that the next writers are alone with the file
	}
}
