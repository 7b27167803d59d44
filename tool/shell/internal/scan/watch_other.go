//go:build !linux

package scan

// Other systems have no queue of changes that is complete when it is read, so there is no watcher.
type watcher struct {
	add     func(dir string) (int, error)
	remove  func(watch int)
	changes func(report func(watch int, name string, modeOnly bool)) bool
	close   func()
}

func newWatcher() *watcher { return nil }
