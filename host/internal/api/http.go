package api

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

//go:embed page
var page embed.FS

// ServeWeb answers HTTP until ctx ends, and closes the listener.
func (m Miner) ServeWeb(ctx context.Context, listener net.Listener) error {
	address, _ := listener.Addr().(*net.TCPAddr)
	server := &http.Server{
		Handler:     guard(m.routes(), address != nil && address.IP.IsLoopback()),
		ReadTimeout: timeout, WriteTimeout: timeout, IdleTimeout: 30 * time.Second, MaxHeaderBytes: 16 << 10,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (m Miner) routes() http.Handler {
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(prometheus.CollectorFunc(m.collect))

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", pageFile("index.html"))
	for _, name := range []string{"page.css", "page.js", "chart.js", "text.js", "icon.svg"} {
		mux.HandleFunc("GET /"+name, pageFile(name))
	}
	mux.HandleFunc("GET /api/v1/summary", asJSON(func(*http.Request) any { return m.Summary() }))
	mux.HandleFunc("GET /api/v1/history", asJSON(func(r *http.Request) any { return historyOf(m.History(r.FormValue("span") == "day")) }))
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if trouble := m.Snapshot().Trouble(); trouble != "" {
			http.Error(w, trouble, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}

// pageFile states the file's type, because Windows lets any program redefine the system's.
func pageFile(name string) http.HandlerFunc {
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
		http.ServeFileFS(w, r, page, "page/"+name)
	}
}

func asJSON(value func(*http.Request) any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := json.Marshal(value(r))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, "%s\n", body)
	}
}

// guard keeps other sites out. One that points its own name at 127.0.0.1 could read a server on
// loopback through the owner's browser, so there only loopback's own names are answered.
func guard(next http.Handler, onLoopback bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		if onLoopback && !namesLoopback(r.Host) {
			http.Error(w, "this server is on loopback: ask for it as localhost or 127.0.0.1", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// namesLoopback is true of an empty Host too, which no browser sends.
func namesLoopback(host string) bool {
	name := strings.TrimSuffix((&url.URL{Host: host}).Hostname(), ".")
	return host == "" || strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}
