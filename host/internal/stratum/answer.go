package stratum

import (
	"regexp"

	"adit/host/internal/work"
)

// An answer is what a pool made of a share.
type answer int

const (
	accepted answer = iota
	unanswered
	stale
	loginForgotten
	badLogin
	duplicate
	badTime
	lowDifficulty
	// invalid is any other reject, and so one with no reason.
	invalid
)

// The error codes of ZIP 301 and NOMP. Pools agree on few of them, so a reject's text comes first:
// yiimp's 23 is a bad time.
const (
	codeStale         = 21
	codeDuplicate     = 22
	codeLowDifficulty = 23
)

var rejectTexts = []struct {
	answer answer
	text   *regexp.Regexp
}{
	{stale, regexp.MustCompile(`(?i)stale|job.*(not found|expired)|(invalid|unknown) job`)},
	{loginForgotten, regexp.MustCompile(`(?i)unauthori[sz]ed|not subscribed`)},
	{lowDifficulty, regexp.MustCompile(`(?i)diff(iculty|\b)|target|high.hash`)},
	{duplicate, regexp.MustCompile(`(?i)duplicate`)},
	{badTime, regexp.MustCompile(`(?i)time|clock`)},
	{invalid, regexp.MustCompile(`(?i)nonce`)}, // Such as "nonce out of worker range".
	{badLogin, regexp.MustCompile(`(?i)authori[sz]|login|worker`)},
	{invalid, regexp.MustCompile(`(?i)solution`)},
}

// answerOf reads the reply to a share.
func answerOf(m *message) (_ answer, reason string) {
	if m.Result.isTrue() && !m.failed() {
		return accepted, ""
	}
	code, reason := m.failure()
	if code == codeStale {
		return stale, reason
	}
	for _, known := range rejectTexts {
		if known.text.MatchString(reason) {
			return known.answer, reason
		}
	}
	switch code {
	case codeDuplicate:
		return duplicate, reason
	case codeLowDifficulty:
		return lowDifficulty, reason
	default:
		return invalid, reason
	}
}

func (a answer) outcome() work.Outcome {
	switch a {
	case accepted:
		return work.Accepted
	case unanswered:
		return work.Unanswered
	case stale:
		return work.Stale
	default:
		return work.Rejected
	}
}

// mayBeWeak says that the pool may have found the share's hash too high.
func (a answer) mayBeWeak() bool { return a == lowDifficulty || a == invalid }
