//go:build linux

package acceptance

import (
	"testing"

	"github.com/chromedp/chromedp"

	"adit/internal/testenv"
)

// brokenWords lists the words of a page that run over two lines, and says if the page is wider than its window.
const brokenWords = `
	const broken = document.documentElement.scrollWidth > innerWidth ? ["(the page's width)"] : [];
	document.querySelectorAll("details").forEach((details) => { details.open = true; });
	for (const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT); texts.nextNode();) {
		for (const word of texts.currentNode.data.matchAll(/[\w.]+/g)) {
			const range = document.createRange();
			range.setStart(texts.currentNode, word.index);
			range.setEnd(texts.currentNode, word.index + word[0].length);
			if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word[0]);
		}
	}
	broken`

func TestTheReportBreaksNoWordOnAPhone(t *testing.T) {
	t.Parallel()
	browser := openBrowser(t)
	report := outside(t, builtMiner(t), "report", testenv.Released("bench.json"), testenv.Released("bench-h100.json"), "--html", "cards.html")
	run(t, report)
	check(t, chromedp.Do(browser, chromedp.EmulateViewport(320, 640), chromedp.Navigate("file://"+report.Dir+"/cards.html")))
	if broken, err := chromedp.Run(browser, chromedp.Evaluate[[]string](brokenWords)); err != nil || len(broken) > 0 {
		t.Errorf("%q: %v", broken, err)
	}
}
