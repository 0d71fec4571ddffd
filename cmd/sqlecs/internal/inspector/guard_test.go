package inspector_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/inspector"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

func TestHost(t *testing.T) {
	s := serve(t, readOnly, "")
	for _, host := range []string{"localhost", "LOCALHOST:9", "127.0.0.1:9", "[::1]:9"} {
		s.get("world", "Host", host).want(t, http.StatusOK)
	}
	for _, host := range []string{"other.test", "localhost.other.test:9", "127.0.0.1.other.test", "192.0.2.1"} {
		s.get("world", "Host", host).want(t, http.StatusForbidden, "does not answer to the name")
		ask(t, http.MethodGet, s.URL, "", "Host", host).want(t, http.StatusForbidden)
	}
}

func TestOtherSitesCanOnlyLink(t *testing.T) {
	s := serve(t, readOnly, "")
	s.get("world", "Origin", s.URL).want(t, http.StatusOK)
	for _, origin := range []string{"http://other.test", "null", "http://127.0.0.1:1", s.URL + ".other.test"} {
		s.get("world", "Origin", origin).want(t, http.StatusForbidden)
	}
	for _, site := range []string{"cross-site", "same-site"} {
		for _, dest := range []string{"image", "document"} {
			s.get("world", "Sec-Fetch-Site", site, "Sec-Fetch-Dest", dest).want(t, http.StatusForbidden)
		}
		ask(t, http.MethodGet, s.URL, "", "Sec-Fetch-Site", site, "Sec-Fetch-Dest", "iframe").want(t, http.StatusForbidden)
		ask(t, http.MethodGet, s.URL, "", "Sec-Fetch-Site", site, "Sec-Fetch-Dest", "document").want(t, http.StatusOK)
	}
}

func TestWritesAreGuarded(t *testing.T) {
	const edit, asJSON = `{"type":"health","from":6,"field":"hp","text":"1"}`, "application/json"
	serve(t, readOnly, "").put(edit).want(t, http.StatusForbidden, "--write")

	s := serve(t, editable, "")
	for _, c := range []struct {
		method, origin, kind string
		status               int
	}{
		{http.MethodPut, "", asJSON, http.StatusForbidden},
		{http.MethodPut, "http://other.test", asJSON, http.StatusForbidden},
		{http.MethodOptions, "http://other.test", asJSON, http.StatusForbidden},
		{http.MethodPut, s.URL, "text/plain", http.StatusUnsupportedMediaType},
		{http.MethodPost, s.URL, asJSON, http.StatusMethodNotAllowed},
		{http.MethodGet, s.URL, asJSON, http.StatusMethodNotAllowed},
	} {
		ask(t, c.method, s.URL+"/api/field", edit, "Origin", c.origin, "Content-Type", c.kind).want(t, c.status)
	}
	s.get("entity?entity=6").want(t, http.StatusOK, `{"text":"180"}`)
}

// The inspector is only told that it is bound to every interface. The test's server is on loopback.
func TestTokenOffLoopback(t *testing.T) {
	options := inspector.Options{Path: harbor(t, ""), Addr: "game.test:80", Write: true}
	everywhere := &net.TCPAddr{IP: net.IPv4zero, Port: 80}
	in := inspect(t, everywhere, options)
	printed, err := url.Parse(in.URL())
	testkit.Must(t, err)
	token := strings.Trim(printed.Path, "/")
	if len(token) < 26 || inspect(t, everywhere, options).URL() == in.URL() {
		t.Fatalf("%s has no fresh token", in.URL())
	}
	server := httptest.NewServer(in)
	defer server.Close()

	for _, path := range []string{"", "main.js", "api/world", "api/snapshots", "api/series?entity=6"} {
		ask(t, http.MethodGet, server.URL+"/"+token+"/"+path, "").want(t, http.StatusOK)
		for _, wrong := range []string{"/", "/" + token[1:] + "/", "/" + token + "A/", "/" + strings.ToLower(token) + "/"} {
			r := ask(t, http.MethodGet, server.URL+wrong+path, "")
			r.want(t, http.StatusForbidden, "token")
			if strings.Contains(r.body, token) {
				t.Error("the refusal gives the token away")
			}
		}
	}
	ask(t, http.MethodGet, server.URL+"/"+token, "").want(t, http.StatusOK, "<!doctype html>")
	for host, status := range map[string]int{"game.test": 200, "192.0.2.1:80": 200, "other.test": 403} {
		ask(t, http.MethodGet, server.URL+printed.Path, "", "Host", host).want(t, status)
	}
	for route, body := range map[string]string{
		"api/field": `{"type":"health","from":6,"field":"hp","text":"1"}`, "api/snapshot": `{"name":"monday"}`,
	} {
		for path, status := range map[string]int{"/": 403, printed.Path: 204} {
			ask(t, http.MethodPut, server.URL+path+route, body, "Origin", server.URL, "Content-Type", "application/json").
				want(t, status)
		}
	}
}

// This calls the handler directly, with the URL exactly as serve would print it. Nothing listens.
func TestPrintedURLOpensThePage(t *testing.T) {
	path := harbor(t, "")
	for ip, host := range map[string]string{
		"192.0.2.7": "192.0.2.7:7327", "2001:db8::7": "[2001:db8::7]:7327", "0.0.0.0": "localhost:7327", "::": "localhost:7327",
	} {
		in := inspect(t, &net.TCPAddr{IP: net.ParseIP(ip), Port: 7327}, inspector.Options{Path: path})
		printed := in.URL()
		if !regexp.MustCompile("^http://" + regexp.QuoteMeta(host) + "/[A-Z2-7]{26,}/$").MatchString(printed) {
			t.Errorf("bound to %s, the URL is %s", ip, printed)
		}
		for target, status := range map[string]int{
			printed:                          http.StatusOK,
			printed + "api/world":            http.StatusOK,
			strings.TrimSuffix(printed, "/"): http.StatusFound,
			"http://" + host + "/":           http.StatusForbidden,
			"http://" + host + "/api/world":  http.StatusForbidden,
		} {
			response := httptest.NewRecorder()
			in.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, target, nil))
			if response.Code != status {
				t.Errorf("%s: status %d, want %d", target, response.Code, status)
			}
		}
	}
}

func TestPageIsSelfContained(t *testing.T) {
	s := serve(t, readOnly, "")
	files, err := os.ReadDir("static")
	testkit.Must(t, err)
	forbidden := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|https?://[^w]|@import url`)
	for _, file := range files {
		r := ask(t, http.MethodGet, s.URL+"/"+file.Name(), "")
		if ext := filepath.Ext(file.Name()); ext == ".json" || ext == ".ts" {
			r.want(t, http.StatusNotFound)
			continue
		}
		r.want(t, http.StatusOK)
		if !strings.HasPrefix(r.header.Get("Content-Security-Policy"), "default-src 'none';") {
			t.Errorf("%s comes without a policy", file.Name())
		}
		if found := forbidden.FindString(r.body); found != "" {
			t.Errorf("%s has %s", file.Name(), found)
		}
	}
}
