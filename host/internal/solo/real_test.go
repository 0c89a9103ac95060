package solo

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/btcsuite/btcd/address/v2/bech32"
	"github.com/btcsuite/btcd/wire/v2"

	"adit/internal/testenv"
)

// These tests run the built program against other people's nodes, on loopback.

const blocksToMine = 20

func freePort(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	return port
}

func startDaemon(t *testing.T, program string, args ...string) {
	command := exec.CommandContext(t.Context(), program, args...)
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
}

// A realNode is the test's own line to a node.
type realNode struct {
	*client
	t *testing.T
}

func dial(t *testing.T, config Config) realNode {
	n := realNode{must(newClient(&config)), t}
	t.Cleanup(n.http.CloseIdleConnections)
	eventually(t, "the node to start", func() bool { return n.call(t.Context(), new(int), "getblockcount") == nil })
	return n
}

func query[T any](n realNode, method string, params ...any) (result T) {
	n.t.Helper()
	if err := n.call(n.t.Context(), &result, method, params...); err != nil {
		n.t.Fatal(err)
	}
	return result
}

func (n realNode) block(height int) *wire.MsgBlock {
	var block wire.MsgBlock
	if err := block.Deserialize(bytes.NewReader(query[hexBytes](n, "getblock", query[string](n, "getblockhash", height), 0))); err != nil {
		n.t.Fatal(err)
	}
	return &block
}

// spend sends a witness transaction that spends block 1's reward, which anyoneAddress was paid.
func (n realNode) spend() *wire.MsgTx {
	reward := n.block(1).Transactions[0]
	tx := &wire.MsgTx{
		Version: 2,
		TxIn:    []*wire.TxIn{{PreviousOutPoint: wire.OutPoint{Hash: reward.TxHash()}, Witness: wire.TxWitness{{0x51}}, Sequence: wire.MaxTxInSequenceNum}},
		TxOut:   []*wire.TxOut{{Value: reward.TxOut[0].Value - 10000, PkScript: reward.TxOut[0].PkScript}},
	}
	query[string](n, "sendrawtransaction", hexBytes(serialized(tx, wire.WitnessEncoding)))
	return tx
}

// expectMined checks the blocks after a height: they pay the script, and the first holds the transaction.
func (n realNode) expectMined(after int, script string, tx *wire.MsgTx) {
	for height := after + 1; height <= after+blocksToMine; height++ {
		if paid := hex.EncodeToString(n.block(height).Transactions[0].TxOut[0].PkScript); paid != script {
			n.t.Errorf("block %d pays %s", height, paid)
		}
	}
	if first := n.block(after + 1).Transactions; len(first) != 2 || first[1].WitnessHash() != tx.WitnessHash() {
		n.t.Errorf("block %d lacks the witness transaction", after+1)
	}
}

func blocksIn(home string) string { return filepath.Join(home, "adit", "blocks") }

// mine runs the program to its end, and gives its log.
func mine(t *testing.T, program, home string, args ...string) (log string, err error) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*patience)
	defer cancel()
	command := exec.CommandContext(ctx, program, append(args, "-a", "sha256d", "--no-tune", "--shares-limit", fmt.Sprint(blocksToMine))...)
	command.Env = append(os.Environ(), "XDG_CONFIG_HOME="+home, "AppData="+home, "XDG_CACHE_HOME="+testenv.CacheDir())
	out, err := command.CombinedOutput()
	return string(out), err
}

func TestRealNodes(t *testing.T) {
	if testing.Short() {
		t.Skip("runs real nodes")
	}
	program := filepath.Join(t.TempDir(), "adit"+map[string]string{"windows": ".exe"}[runtime.GOOS])
	if out, err := exec.Command("go", "build", "-o", program, "adit/cmd/adit").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Run("btcd", func(t *testing.T) { testBtcd(t, program) })
	t.Run("litecoind", func(t *testing.T) { testLitecoind(t, program) })
}

func testBtcd(t *testing.T, program string) {
	const before, cutAt = 101, 110
	dir, home, address := t.TempDir(), t.TempDir(), "127.0.0.1:"+freePort(t)
	startDaemon(t, testenv.Extra(t, "counterparts/bin/btcd"), "--regtest", "--configfile="+os.DevNull, "--datadir="+dir, "--logdir="+dir,
		"--nolisten", "--nodnsseed", "--notls", "--rpclisten="+address, "--rpcuser=u", "--rpcpass="+password, "--miningaddr="+anyoneAddress)
	node := dial(t, Config{URL: "http://" + address, User: "u", Pass: password})
	query[[]string](node, "generate", before)
	tx := node.spend()

	log, err := mine(t, program, home, "-o", node.url, "-u", "u", "-p", password, "--coinbase-addr", "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa")
	if err == nil || !strings.Contains(log, "of Bitcoin mainnet, not of Bitcoin regtest") {
		t.Errorf("with a mainnet address: %v\n%s", err, log)
	}

	// The node is out of reach from the template of one block until that block has failed to get through.
	var cut atomic.Bool
	var once sync.Once
	foundInOutage := make(chan []string, 1)
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(node.url)))
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy.Transport = node.http.Transport
	proxy.ModifyResponse = func(r *http.Response) error {
		body, err := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, fmt.Appendf(nil, `"height":%d,`, cutAt)) {
			once.Do(func() { cut.Store(true) })
		}
		return err
	}
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !cut.Load() {
			proxy.ServeHTTP(w, r)
			return
		}
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte("submitblock")) && cut.Swap(false) {
			foundInOutage <- savedIn(blocksIn(home), pending)
		}
		panic(http.ErrAbortHandler)
	}))
	defer gate.Close()

	const payee, payeeScript = "bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080", "0014751e76e8199196d454941c45d1b3a323f1433bd6"
	log, err = mine(t, program, home, "-o", gate.URL, "-u", "u", "-p", password, "--coinbase-addr", payee)
	if err != nil || strings.Contains(log, password) || len(savedIn(blocksIn(home), "rejected")) > 0 || len(foundInOutage) == 0 {
		t.Fatalf("%v\n%s", err, log)
	}
	node.expectMined(before, payeeScript, tx)
	id := query[string](node, "getblockhash", cutAt)
	if saved := <-foundInOutage; !slices.ContainsFunc(saved, func(path string) bool { return strings.Contains(path, id) }) {
		t.Errorf("block %d is %s, and the outage saved %v", cutAt, id, saved)
	}
}

func testLitecoind(t *testing.T, program string) {
	// The rule that a coinbase starts with the height begins at 500.
	const before = 500
	const payee = "Qc4hW2P1KxJLDbGCot5A3nVLgj9cD3W9Qi"
	start := func(args ...string) (node realNode, cookie string) {
		dir, port := t.TempDir(), freePort(t)
		startDaemon(t, testenv.Tool(t, "litecoind"), append(args, "-regtest", "-server", "-dns=0", "-dnsseed=0", "-discover=0", "-upnp=0",
			"-listenonion=0", "-disablewallet", "-par=1", "-rpcbind=127.0.0.1", "-rpcallowip=127.0.0.1",
			"-vbparams=mweb:9999999998:9999999999", "-datadir="+dir, "-rpcport="+port)...)
		cookie = filepath.Join(dir, "regtest", ".cookie")
		return dial(t, Config{URL: "http://127.0.0.1:" + port, CookieFile: cookie}), cookie
	}
	// It gives no template without a peer.
	peer := "127.0.0.1:" + freePort(t)
	start("-connect=0", "-listen=1", "-bind="+peer)
	// With one RPC thread, any call that the miner left open would shut out its blocks.
	node, cookie := start("-rpcthreads=1", "-listen=0", "-connect="+peer)
	_, anyone, _ := bech32.Decode(anyoneAddress)
	query[[]string](node, "generatetoaddress", before, must(bech32.Encode("rltc", anyone)))
	tx := node.spend()

	home := t.TempDir()
	log, err := mine(t, program, home, "-o", node.url, "--cookie-file", cookie, "--coinbase-addr", payee)
	if err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	node.expectMined(before, "a914a9974100aeee974a20cda9a2f545704a0ab54fdc87", tx)
	refused, tooWeak := len(savedIn(blocksIn(home), "rejected")), strings.Count(log, ") is rejected: high-hash")
	if refused != tooWeak || len(savedIn(blocksIn(home), "stale")) > 0 {
		t.Errorf("%d blocks were refused, %d of them for high-hash\n%s", refused, tooWeak, log)
	}
}
