// Release builds the sqlecs command for Linux, macOS and Windows, and lists the checksums. Run it in the checkout:
//
//	go run ./internal/release -version v1.2.3
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	command   = "github.com/sqlecs/sqlecs/cmd/sqlecs"
	platforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"
)

// The version goes into the linker's flags, where a space or a quote would mean something else.
var plainVersion = regexp.MustCompile(`^[\w.+-]+$`)

func main() {
	version := flag.String("version", "dev", "what sqlecs --version prints")
	folder := flag.String("o", "dist", "the `folder` to write to")
	targets := flag.String("platforms", platforms, "what to build for, as a `list` of GOOS/GOARCH")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := release(context.Background(), *version, *folder, strings.Split(*targets, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

// release writes the checksums last, so a folder that has them has a whole release.
func release(ctx context.Context, version, folder string, platforms []string) error {
	if !plainVersion.MatchString(version) {
		return fmt.Errorf("the version %q may hold only letters, digits and . + - _", version)
	}
	checksums := filepath.Join(folder, "SHA256SUMS")
	if err := os.Remove(checksums); err != nil && !os.IsNotExist(err) {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		path, err := build(ctx, version, folder, platform)
		if err != nil {
			return fmt.Errorf("build for %q: %w", platform, err)
		}
		binary, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(binary), filepath.Base(path))
		fmt.Println(path)
	}
	return os.WriteFile(checksums, sums, 0o666)
}

func build(ctx context.Context, version, folder, platform string) (path string, err error) {
	system, arch, _ := strings.Cut(platform, "/")
	if system == "" || arch == "" {
		return "", errors.New("a platform is GOOS/GOARCH, such as linux/amd64")
	}
	path = filepath.Join(folder, "sqlecs-"+system+"-"+arch)
	if system == "windows" {
		path += ".exe"
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags", "-s -w -X main.version="+version,
		"-o", path, command)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	cmd.Stdout = os.Stderr
	cmd.Stderr = os.Stderr
	return path, cmd.Run()
}
