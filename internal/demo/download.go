package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// maxSilence is how long a download may go without a byte. A mirror may first have to fetch the file.
const maxSilence = 5 * time.Minute

// download saves one file of a Hugging Face repository in dir.
func (l *launcher) download(ctx context.Context, repo, name, dir string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(maxSilence, func() { cancel(errors.New("the download has stalled")) })
	defer watchdog.Stop()

	hub := cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co")
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, hub+"/"+repo+"/resolve/main/"+name, nil)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", name, resp.Status)
	}
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	defer file.Close()
	meter := &progress{launcher: l, name: name, total: resp.ContentLength, watchdog: watchdog}
	if _, err := io.Copy(io.MultiWriter(file, meter), resp.Body); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return file.Close()
}

// progress prints a line for each 100 MB written to it, which reads as well in a log as on a terminal.
type progress struct {
	*launcher
	name        string
	done, total int64
	watchdog    *time.Timer
}

func (p *progress) Write(data []byte) (int, error) {
	const mb, step = 1e6, 100e6
	p.watchdog.Reset(maxSilence)
	before := p.done
	p.done += int64(len(data))
	switch crossed := p.done/step > before/step; {
	case p.total >= step && (crossed || before == 0 || p.done == p.total):
		p.sayf("downloading %s: %d of %d MB", p.name, p.done/mb, p.total/mb)
	case crossed:
		p.sayf("downloading %s: %d MB", p.name, p.done/mb)
	}
	return len(data), nil
}
