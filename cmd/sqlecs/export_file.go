package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// checkOutput refuses to overwrite any database, or a file that SQLite keeps beside one. It must run before the world
// is opened, because closing a file drops all the locks that the process has on it.
func checkOutput(output, worldPath string) error {
	output = followLinks(output)
	worldPath = followLinks(worldPath)
	database := output
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		database = strings.TrimSuffix(database, suffix)
	}
	if output == worldPath || isDatabase(output) || isDatabase(database) {
		return fmt.Errorf("%s is a database or a part of one, and an export never replaces that; choose another name", output)
	}
	return nil
}

func isDatabase(path string) bool {
	const magic = "SQLite format 3\x00"
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, int64(len(magic)))) // what cannot be read is not known to be one
	return string(head) == magic
}

func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// replaceFile writes a file completely or not at all, by writing a temporary file and renaming it. A new file gets
// mode, less the umask, and one that is replaced keeps its own.
//
// A device, a pipe or a descriptor is appended to instead, since /dev/stdout may lead to a log that the shell has
// opened with >>.
func replaceFile(path string, mode fs.FileMode, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err == nil && (!old.Mode().IsRegular() || isDescriptor(path)) {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(f), f.Close())
	}
	path = followLinks(path)
	temp := filepath.Join(filepath.Dir(path), ".sqlecs-"+rand.Text())
	if old != nil {
		mode = old.Mode().Perm()
	}
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, failure.Err)
	}
	defer os.Remove(temp)
	if old != nil {
		err = f.Chmod(mode) // whatever the umask
	}
	if err == nil {
		err = write(f)
	}
	if err == nil {
		err = f.Sync()
	}
	if err := errors.Join(err, f.Close()); err != nil {
		if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == temp {
			return fmt.Errorf("cannot write %s: %w", path, failure.Err)
		}
		return err
	}
	return os.Rename(temp, path)
}
