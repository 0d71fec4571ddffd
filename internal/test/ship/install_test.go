package shiptest_test

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

func checkout(t *testing.T) place {
	t.Helper()
	return place{t, testkit.Root(), nil}
}

// needReleaseSettings skips a test that builds as a release does, except in CI and in a long run. CI builds everything
// with those settings. Anywhere else the test would compile SQLite and all the rest a second time.
func needReleaseSettings(t *testing.T) {
	t.Helper()
	if os.Getenv("SQLECS_CI") == "" && os.Getenv("SQLECS_LONG") == "" {
		t.Skip("it compiles everything again; run .ci/run, or set SQLECS_LONG=1")
	}
}

// offline returns the environment in which the go command takes every dependency from the checkout's module cache.
func offline(t *testing.T) []string {
	t.Helper()
	cache := filepath.ToSlash(checkout(t).run("go", "env", "GOMODCACHE"))
	return []string{"GOPROXY=file://" + cache + "/cache/download", "GOSUMDB=off", "GOWORK=off", "GOTOOLCHAIN=local"}
}

// wantMainJob has a binary import the sample world and query it, away from the checkout.
func wantMainJob(t *testing.T, binary, version string) {
	t.Helper()
	p := outside(t)
	p.write("harbor.jsonl", fromCheckout(t, "testdata/harbor.jsonl"))
	p.run(binary, "import", "harbor.db", "harbor.jsonl")
	got := p.run(binary, "query", "harbor.db", "health.hp >= 500, child_of(0, @harbor)", "--format", "jsonl")
	if want := `{"entity":4,"_name":"lighthouse","health":{"hp":500}}`; got != want {
		t.Errorf("the query gave %s, want %s", got, want)
	}
	if got := p.run(binary, "--version"); !strings.HasSuffix(got, " "+version) {
		t.Errorf("--version printed %q, want %s", got, version)
	}
}

func TestAReleaseRunsTheMainJob(t *testing.T) {
	needReleaseSettings(t)
	dist := outside(t)
	checkout(t).run("go", "run", "./internal/release", "-version", "v1.2.3-rc.1", "-o", dist.dir,
		"-platforms", runtime.GOOS+"/"+runtime.GOARCH)
	name := "sqlecs-" + runtime.GOOS + "-" + runtime.GOARCH
	wantMainJob(t, dist.path(name), "v1.2.3-rc.1")

	binary, err := os.ReadFile(dist.path(name))
	testkit.Must(t, err)
	sums, err := os.ReadFile(dist.path("SHA256SUMS"))
	if want := fmt.Sprintf("%x  %s\n", sha256.Sum256(binary), name); string(sums) != want {
		t.Errorf("the checksums are %q (%v), want %q", sums, err, want)
	}
	info, err := buildinfo.ReadFile(dist.path(name))
	testkit.Must(t, err)
	for _, setting := range []debug.BuildSetting{{Key: "CGO_ENABLED", Value: "0"}, {Key: "-trimpath", Value: "true"}} {
		if !slices.Contains(info.Settings, setting) {
			t.Errorf("it was not built with %v", setting)
		}
	}
}

func TestGoInstallFromAGitURL(t *testing.T) {
	needReleaseSettings(t)
	git, source := testkit.Program(t, "git"), checkout(t)
	if _, err := os.Stat(source.path(".git")); err != nil {
		t.Skip("this is no git checkout")
	}
	home := outside(t)
	// Git may read no settings but these, and reach nothing but files.
	home.env = append(offline(t), "GIT_CONFIG_GLOBAL="+home.path("gitconfig"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_ALLOW_PROTOCOL=file", "GOMODCACHE="+home.path("modules"), "GOBIN="+home.path("bin"),
		"CGO_ENABLED=0", // this and -trimpath are as for a release, whose compiled dependencies then serve
		"GOFLAGS="+source.run("go", "env", "GOFLAGS")+" -modcacherw -trimpath '-gcflags="+module+"/...=-N -l'")
	home.write("gitconfig", []byte("[user]\nname = test\nemail = test@example.com\n"))

	repository := place{t, home.path("repository"), home.env}
	files := source.run(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(files, "\x00") {
		if content, err := os.ReadFile(source.path(name)); err == nil { // else it is deleted, but not yet in git
			repository.write(name, content)
		}
	}
	repository.run("sh", "-ec", "git init -q; git add .; git commit -qm all; git tag v0.1.0")

	example := examples(t, "docs/install.md", "sh")[1]
	home.run("sh", "-ec", strings.ReplaceAll(example, "/srv/git/sqlecs", repository.dir))
	wantMainJob(t, home.path("bin/sqlecs"), "v0.1.0")
}

func TestTheLibraryLinksNoneOfTheCommand(t *testing.T) {
	p := outside(t, offline(t)...)
	program := []byte("package main\n")
	packages := checkout(t).run("go", "list", "-f", "{{.ImportPath}} {{.Name}} {{len .GoFiles}}", "./...")
	for line := range strings.Lines(packages) {
		if f := strings.Fields(line); f[1] != "main" && f[2] != "0" && !strings.Contains(f[0], "/internal/") {
			program = fmt.Appendf(program, "import _ %q\n", f[0])
		}
	}
	p.write("main.go", append(program, "func main() {}\n"...))
	p.write("go.sum", fromCheckout(t, "go.sum"))
	p.write("go.mod", fromCheckout(t, "go.mod")) // with every requirement listed, go fetches nothing
	p.run("go", "mod", "edit", "-module", "example.com/game",
		"-require", module+"@v0.0.0", "-replace", module+"="+testkit.Root())

	linked := strings.Fields(p.run("go", "list", "-deps"))
	if !slices.Contains(linked, module+"/store") {
		t.Fatalf("the program lacks the library:\n%s", program)
	}
	unwanted := []string{
		module + "/cmd", module + "/cmd/sqlecs/internal/inspector", module + "/cmd/sqlecs/internal/sheet", module + "/internal/test/testkit",
		"github.com/spf13", "github.com/schollz", "github.com/chromedp", "github.com/xuri",
		"golang.org/x/term", "net/http", "testing",
	}
	for _, name := range linked {
		if slices.ContainsFunc(unwanted, func(prefix string) bool { return strings.HasPrefix(name+"/", prefix+"/") }) {
			t.Errorf("a program that imports only the library links %s", name)
		}
	}
}
