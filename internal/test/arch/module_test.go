package archtest

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

// The driver is C that was translated against one version of libc, and its authors support no other. Go picks the
// highest version that any module requires, so an upgrade of goose, for one, can break the pair.
func TestLibcIsTheVersionThatTheDriverNames(t *testing.T) {
	const libc = "modernc.org/libc"
	driverMod, err := os.ReadFile(strings.Join(goList(t, "-m", "-f", "{{.GoMod}}", "modernc.org/sqlite"), " "))
	testkit.Must(t, err)
	words := strings.Fields(string(driverMod))
	named := words[slices.Index(words, libc)+1]
	if used := goList(t, "-m", "-f", "{{.Version}}", libc)[0]; used != named {
		t.Errorf("the module builds with %s %s, and the driver names %s", libc, used, named)
	}
}
