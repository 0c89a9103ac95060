package config

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// NoPassword is what pools take in place of one.
const NoPassword = "x"

var (
	// A URL of a list ends at its port. With a login in the list it must follow the "@", since a
	// password may hold digits and commas too.
	endOfURL          = regexp.MustCompile(`(:\d+/?)[,;\s]+`)
	endOfURLWithLogin = regexp.MustCompile(`(@[^@,;\s]*:\d+/?)[,;\s]+`)
)

// splitURLs makes a setting of each URL in a list.
func splitURLs(list Setting) (each []Setting, err error) {
	const mark = "$1\x00"
	for part := range strings.SplitSeq(endOfURLWithLogin.ReplaceAllString(strings.TrimSpace(list.Value), mark), "\x00") {
		if !strings.Contains(part, "@") {
			part = endOfURL.ReplaceAllString(part, mark)
		} else if endOfURL.MatchString(part) {
			return nil, list.refuse(errors.New("this may be two pools, or one whose password holds a comma; give each pool by itself, or write the comma as %2C"))
		}
		for text := range strings.SplitSeq(strings.TrimSuffix(part, "\x00"), "\x00") {
			if text != "" || each == nil {
				each = append(each, Setting{list.Name, text, list.place})
			}
		}
	}
	return each, nil
}

// spellOut gives the user and the password that a URL or a userpass holds as settings of their own.
func spellOut(settings ...Setting) (plain []Setting) {
	for _, s := range settings {
		var login *url.Userinfo
		switch s.Name {
		case "url":
			s.Value, login = cutLogin(s.Value)
		case "userpass":
			if user, pass, found := strings.Cut(s.Value, ":"); found {
				login = url.UserPassword(user, pass)
			}
		}
		if s.Name != "userpass" || login == nil {
			plain = append(plain, s)
		}
		if user := login.Username(); user != "" {
			plain = append(plain, Setting{"user", user, s.place})
		}
		if pass, given := login.Password(); given {
			plain = append(plain, Setting{"pass", pass, s.place})
		}
	}
	return plain
}

// cutLogin takes USER[:PASSWORD]@ out of a URL. One that cannot be read is left whole, for the pool's
// client to explain.
func cutLogin(text string) (rest string, login *url.Userinfo) {
	scheme, address := "", strings.TrimSpace(text)
	if before, after, found := strings.Cut(address, "://"); found {
		scheme, address = before+"://", after
	}
	u, err := url.Parse("//" + address)
	if err != nil || u.User == nil || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return text, nil
	}
	return scheme + address[strings.LastIndex(address, "@")+1:], u.User
}

// checkSharedPassword refuses `-o A -u alice -p SECRET -o B -u bob`: a flag that is given once holds
// for all pools, and there it reads as one user's.
func checkSharedPassword(flags []Setting, pools []Pool) error {
	passwords := named(flags, "pass")
	if len(passwords) != 1 || passwords[0].Value == NoPassword || !besideOneUser(flags) {
		return nil
	}
	users := map[string]bool{}
	for _, pool := range pools {
		if pool.Pass == passwords[0].Value {
			users[pool.User] = true
		}
	}
	if len(users) > 1 {
		return passwords[0].refuse(errors.New("it stands beside one user, and would be sent to the other's pool too; " +
			"give each pool its own -p (x for none), or put one for all before the first pool"))
	}
	return nil
}

// besideOneUser says that the only -p stands between two users, or in a line that gives each pool its own flags.
func besideOneUser(flags []Setting) bool {
	namesUser := func(part []Setting) bool { return slices.ContainsFunc(spellOut(part...), is("user")) }
	if at := slices.IndexFunc(flags, is("pass")); namesUser(flags[:at]) && namesUser(flags[at:]) {
		return true
	}
	plain := spellOut(flags...)
	return slices.ContainsFunc(flags, is("user")) && slices.ContainsFunc(plain[slices.IndexFunc(plain, is("user")):], is("url")) &&
		named(flags, "url", "user", "userpass", "pass")[0].Name != "pass"
}
