package host

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const roleVariable = "ERRAND_BENCH_ROLE"

// TestMain lets this binary be the mock, and the process whose memory is measured.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "mock":
		serveMock()
	case "hold":
		exitOn(hold(os.Args[1], os.Args[2], os.Args[3], os.Args[4]))
	case "fleet":
		exitOn(fleet(os.Args[1], os.Args[2]))
	default:
		m.Run()
	}
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func child(tb testing.TB, role string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(tb.Context(), os.Args[0], args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	return cmd
}

// startMock returns the address of a mock in another process, whose work is not counted.
func startMock(tb testing.TB) string {
	cmd := child(tb, "mock")
	_, inErr := cmd.StdinPipe()
	stdout, err := cmd.StdoutPipe()
	if inErr != nil || err != nil {
		tb.Fatal(inErr, err)
	}
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context kills it
	url, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		tb.Fatal(err)
	}
	return strings.TrimSpace(url)
}

// serveMock plays a model that calls the tool until the last of the path's turns, and then answers.
// Under /hold it never gives that answer, and /held counts the requests that wait for it. Under /slow each reply takes a while.
func serveMock() {
	var held atomic.Int64
	mux := http.NewServeMux()
	mux.HandleFunc("GET /held", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, held.Load()) })
	mux.HandleFunc("POST /{mode}/{turns}/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a request that broke off gets no reply anyway
		turns, _ := strconv.Atoi(r.PathValue("turns"))
		turn := bytes.Count(body, []byte(found)) + 1
		if turn >= turns && r.PathValue("mode") == "hold" {
			held.Add(1)
			defer held.Add(-1)
			<-r.Context().Done()
			return
		}
		if r.PathValue("mode") == "slow" {
			time.Sleep(fleetLatency)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id":"1","object":"chat.completion","model":"mock","choices":[{"index":0,"message":{"role":"assistant",%s}],`+
			`"usage":{"prompt_tokens":200,"completion_tokens":10,"total_tokens":210}}`,
			mockReply(turn, turn >= turns, bytes.Contains(body, []byte(`"tools":`))))
	})
	fmt.Println(httptest.NewServer(mux).URL)
	_, _ = io.Copy(io.Discard, os.Stdin) // until the benchmark ends, however it does
}

func mockReply(turn int, last, native bool) string {
	const stop = `"content":%q},"finish_reason":"stop"`
	switch {
	case native && last:
		return fmt.Sprintf(stop, answer)
	case last:
		return fmt.Sprintf(stop, fmt.Sprintf("(emit %q)", answer))
	case native:
		return fmt.Sprintf(`"tool_calls":[{"id":"call%d","type":"function","function":{"name":%q,"arguments":"{\"key\":\"k%[1]d\"}"}}]},"finish_reason":"tool_calls"`, turn, toolName)
	}
	return fmt.Sprintf(stop, fmt.Sprintf(`(%s "k%d")`, toolName, turn))
}
