package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/google/uuid"
)

// A process that has runs holds a lock on a file of its own, which the system drops however it
// ends. Unlike a process id, that is never reused, and means the same in every container.

const ownersDir = "owners"

func (s *Store) self() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owner != "" {
		return s.owner, nil
	}
	name := uuid.NewString()
	if dir := filepath.Join(s.dir, ownersDir); s.Lasting() {
		err := os.MkdirAll(dir, 0o700)
		if err == nil {
			s.lock, err = os.OpenFile(filepath.Join(dir, name), os.O_CREATE|os.O_RDWR, 0o600)
		}
		if err == nil {
			err = syscall.Flock(int(s.lock.Fd()), syscall.LOCK_EX)
		}
		if err != nil {
			return "", fmt.Errorf("opening the store in %s: %w; --state names another folder", s.dir, err)
		}
	}
	s.owner = name
	return name, nil
}

// isAlive removes the file of an owner that is not.
func (s *Store) isAlive(owner string) bool {
	if !s.Lasting() {
		return true
	}
	file, err := os.Open(filepath.Join(s.dir, ownersDir, filepath.Base(owner)))
	if err != nil {
		return !errors.Is(err, os.ErrNotExist)
	}
	defer file.Close()
	if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil {
		return true
	}
	_ = os.Remove(file.Name()) // another process may have been quicker
	return false
}

const stagesDir = "stages"

// Yard returns the folder for this process's stages.
func (s *Store) Yard() (string, error) {
	if !s.Lasting() {
		return "", errors.New("staging needs a state folder")
	}
	owner, err := s.self()
	if err != nil {
		return "", err
	}
	dir, err := filepath.Abs(filepath.Join(s.dir, stagesDir, owner))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	return Place(dir), err
}

// DeadYards lists those of processes that are gone. It does not open the store.
func (s *Store) DeadYards() (dirs []string) {
	if !s.Lasting() {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(s.dir, stagesDir)) // there may never have been a swarm
	for _, entry := range entries {
		if !s.isAlive(entry.Name()) {
			dirs = append(dirs, filepath.Join(s.dir, stagesDir, entry.Name()))
		}
	}
	return dirs
}

// reap marks the unfinished runs of processes that are gone.
func (s *Store) reap(ctx context.Context) error {
	s.writer.flush()
	owners, err := selectAll(ctx, s, column[string], `SELECT DISTINCT owner FROM runs WHERE ended IS NULL`)
	for _, owner := range owners {
		if err == nil && !s.isAlive(owner) {
			_, err = s.exec(ctx, `UPDATE runs SET status = 'interrupted', ended = ? WHERE ended IS NULL AND owner = ?`, time.Now().UnixMilli(), owner)
		}
	}
	return err
}
