//go:build linux

package acceptance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"adit/internal/testenv"
)

func readProject(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	check(t, err)
	return string(data)
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	promtool := testenv.Extra(t, "prometheus/usr/bin/promtool")
	cases, err := filepath.Abs("testdata/alerts.yml")
	check(t, err)
	wantText(t, run(t, outside(t, promtool, "check", "config", filepath.Join(testenv.Root(), "configs/prometheus.yml"))), "rules found")
	wantText(t, run(t, outside(t, promtool, "test", "rules", cases)), "SUCCESS")
}

func TestMonitorsOfARunningMiner(t *testing.T) {
	t.Parallel()
	bin := testenv.Extra(t, "prometheus/usr/bin")
	web, ccminer, server := freePort(t), freePort(t), freePort(t)
	start(t, outside(t, builtMiner(t), "--demo", "-a", cheap, "--api", web, "--ccminer-api", ccminer))

	prometheus := outside(t, bin+"/prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:"+server)
	adapt := strings.NewReplacer("127.0.0.1:4067", "127.0.0.1:"+web, "15s", "2s")
	for _, name := range []string{"prometheus.yml", "prometheus-alerts.yml"} {
		check(t, os.WriteFile(filepath.Join(prometheus.Dir, name), []byte(adapt.Replace(readProject(t, "configs/"+name))), 0o600))
	}
	start(t, prometheus)
	finds := func(query string) func() error {
		return func() error {
			var answer struct{ Data struct{ Result []any } }
			if err := getJSON(server, "/api/v1/query?query="+url.QueryEscape(query), &answer); err != nil || len(answer.Data.Result) > 0 {
				return err
			}
			return fmt.Errorf("Prometheus has nothing for %s", query)
		}
	}
	eventually(t, finds(`adit_device_rate{job="adit"} > 0`))
	eventually(t, finds(`increase(adit_shares_total{outcome="accepted"}[1m]) > 0`))

	metrics, err := get(web, "/metrics")
	check(t, err)
	lint := outside(t, bin+"/promtool", "check", "metrics")
	lint.Stdin = bytes.NewReader(metrics)
	run(t, lint)

	// A processor has no sensors, so the dashboard's queries of them need only be well formed.
	sensors := regexp.MustCompile(`celsius|watts|hertz`)
	for _, query := range dashboardQueries(t) {
		if sensors.MatchString(query) {
			query += " or vector(1)"
		}
		eventually(t, finds(strings.ReplaceAll(query, "$rig", ".*")))
	}

	conn, err := net.Dial("tcp", "127.0.0.1:"+ccminer)
	check(t, err)
	defer func() { _ = conn.Close() }()
	fmt.Fprint(conn, "summary")
	summary, err := io.ReadAll(conn)
	check(t, err)
	if !regexp.MustCompile(`^NAME=adit;.*;ALGO=` + cheap + `;GPUS=1;.*;ACC=[1-9].*;POOLS=1;.*\|\x00$`).Match(summary) {
		t.Errorf("ccminer's summary is %q", summary)
	}
}

func dashboardQueries(t *testing.T) (queries []string) {
	t.Helper()
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	check(t, json.Unmarshal([]byte(readProject(t, "configs/grafana-dashboard.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}
