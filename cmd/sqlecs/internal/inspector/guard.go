package inspector

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlecs/sqlecs/internal/fault"
)

// Trusted types make the browser itself refuse to turn a string into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// A guard keeps other machines, and other sites in the user's browser, away from the world.
type guard struct {
	bound *net.TCPAddr
	names []string // that a request's Host may have, beside an IP address
	// The token is the first segment of every path, so that the page's relative URLs carry it. A cookie would also
	// go to every other port of the host. On loopback it is empty.
	token string
}

func newGuard(bound *net.TCPAddr, addr string) guard {
	g := guard{bound: bound, names: []string{"localhost"}}
	if name := hostOf(addr); name != "" {
		g.names = append(g.names, name)
	}
	if !bound.IP.IsLoopback() {
		g.token = rand.Text()
		if name, err := os.Hostname(); err == nil {
			g.names = append(g.names, strings.ToLower(name))
		}
	}
	return g
}

func hostOf(hostPort string) string { return strings.ToLower((&url.URL{Host: hostPort}).Hostname()) }

func (g guard) url() string {
	host := g.bound.IP.String()
	if g.bound.IP.IsUnspecified() {
		host = "localhost"
	}
	u := url.URL{Scheme: "http", Host: net.JoinHostPort(host, strconv.Itoa(g.bound.Port)), Path: "/"}
	if g.token != "" {
		u.Path += g.token + "/"
	}
	return u.String()
}

func (g guard) serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	err := cmp.Or(g.checkHost(r.Host), g.checkToken(r.URL.Path), checkOrigin(r))
	switch {
	case err != nil:
		sendError(w, statusError{http.StatusForbidden, err})
	case g.token == "":
		next.ServeHTTP(w, r)
	case r.URL.Path == "/"+g.token:
		http.Redirect(w, r, r.URL.Path+"/", http.StatusFound)
	default:
		http.StripPrefix("/"+g.token, next).ServeHTTP(w, r)
	}
}

// checkHost refuses a name that someone else's DNS may have pointed here. Any port will do, as a tunnel changes it.
func (g guard) checkHost(hostPort string) error {
	host := hostOf(hostPort)
	ip, err := netip.ParseAddr(host)
	if err == nil && (ip.IsLoopback() || g.token != "") || slices.Contains(g.names, host) {
		return nil
	}
	return fmt.Errorf("the inspector does not answer to the name %s; open the URL that sqlecs serve printed, "+
		"or give that name to --addr", fault.Brief(host))
}

func (g guard) checkToken(path string) error {
	given, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	if g.token == "" || subtle.ConstantTimeCompare([]byte(given), []byte(g.token)) == 1 {
		return nil
	}
	return errors.New("the token is missing or wrong; open the URL that sqlecs serve printed")
}

var errOtherSite = errors.New("the request did not come from the inspector's own page")

// checkOrigin lets another site link to the page, and do nothing else. A write must show where it comes from.
func checkOrigin(r *http.Request) error {
	if origin := r.Header.Get("Origin"); origin != "" {
		if origin != "http://"+r.Host && origin != "https://"+r.Host {
			return errOtherSite
		}
		return nil
	}
	site := r.Header.Get("Sec-Fetch-Site")
	foreign := site != "" && site != "same-origin" && site != "none"
	link := r.Header.Get("Sec-Fetch-Dest") == "document" && !strings.Contains(r.URL.Path, "/api/")
	if foreign && !link || r.Method != http.MethodGet && r.Method != http.MethodHead {
		return errOtherSite
	}
	return nil
}
