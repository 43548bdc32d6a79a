package quaytest

import (
	"net/http"
	"strings"
	"unicode"
)

const (
	firstUserPath   = api + "/user/initialize"
	invalidPassword = "Invalid password, password must be at least 8 characters and contain no whitespace."
)

func validPassword(password string) bool {
	return len(password) >= 8 && !strings.ContainsFunc(password, unicode.IsSpace)
}

type firstUserRequest struct {
	Username string `json:"username"`
	Password string `json:"password"`
	Email    string `json:"email"`
}

type firstUserView struct {
	Username          string  `json:"username"`
	Email             *string `json:"email"`
	EncryptedPassword string  `json:"encrypted_password"`
}

// createFirstUser belongs to Quay's web pages, and not to its API. So it has no CSRF check, and its 404 is a page.
func createFirstUser(c *call, in firstUserRequest) *reply {
	const failed = "Failed to initialize user: "
	switch fault := nameFault(in.Username, "Namespace"); {
	case !c.has(featureFirstUser):
		return htmlPage(http.StatusNotFound)
	case c.options.Authentication != Database:
		return dataError("Cannot initialize user in a non-database auth system")
	case len(c.users)+len(c.orgs) > 0:
		return dataError("Cannot initialize user in a non-empty database")
	case !validPassword(in.Password):
		return dataError(failed + invalidPassword)
	case c.has(featureMailing) && !validEmail.MatchString(in.Email):
		return dataError(failed+"Invalid email address: %s", in.Email)
	case fault != "":
		return dataError(failed+"Invalid namespace %s: %s", in.Username, fault)
	}
	u := c.addUser(in.Username, in.Email)
	u.password, u.generatedPassword, u.superuser = in.Password, false, u.name == "admin"
	return ok(firstUserView{Username: u.name, Email: nullIfEmpty(u.email), EncryptedPassword: c.secret(64)})
}
