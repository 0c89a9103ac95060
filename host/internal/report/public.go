package report

import (
	"os"
	"regexp"
	"strings"
)

// A Public is text for a file that goes to strangers. It is written without the folders of any path
// that is not the system's own.
type Public string

var (
	absolutePath = regexp.MustCompile(`(^|[\s"'` + "`" + `=(:<\[,]|-[IL])((?:/[\pL\d_.~]|[A-Za-z]:[\\/])[^\s"':,)]*[\\/])`)
	systemFolder = regexp.MustCompile(`(?i)^(?:/(?:usr|etc|dev|sys|proc|lib|lib64|opt/(?:rocm|amdgpu|intel)[^/]*)/|[a-z]:\\windows\\)`)
)

// MarshalText takes the home folder out first, since its name is the user's and may hold a space.
func (p Public) MarshalText() ([]byte, error) {
	text := string(p)
	if home, err := os.UserHomeDir(); err == nil && len(home) > 1 {
		text = strings.ReplaceAll(text, home, "/~")
	}
	return []byte(absolutePath.ReplaceAllStringFunc(text, func(found string) string {
		parts := absolutePath.FindStringSubmatch(found)
		if systemFolder.MatchString(parts[2]) {
			return found
		}
		return parts[1] + ".../"
	})), nil
}
