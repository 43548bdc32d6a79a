package quaytest

const (
	clientIDLength     = 20
	clientSecretLength = 40
	// applicationKey names an application in the log.
	applicationKey = "application_name"
)

type application struct {
	name, description, redirectURI, applicationURI string
	avatarEmail                                    *string
	secret                                         string
}

func (c *call) application() *item[application] { return c.org.applications.find(c.params["id"]) }

func applicationRoutes() []route {
	const list = orgPath + "/applications"
	existing := all(orgAdmin, func(c *call) *reply { return found(c.application() != nil) })
	return []route{
		on(get, list, orgAdmin, func(c *call) *reply { return ok(keyed("applications", each(c.org.applications, viewApplication))) }),
		onJSON(post, list, orgAdmin, createApplication),
		on(get, list+"/{id}", existing, func(c *call) *reply { return ok(viewApplication(c.application())) }),
		onJSON(put, list+"/{id}", existing, updateApplication),
		on(del, list+"/{id}", existing, func(c *call) *reply {
			c.log("delete_application", applicationKey, c.application().value.name)
			c.org.applications.remove(c.params["id"])
			return noContent()
		}),
		on(post, list+"/{id}/resetclientsecret", existing, func(c *call) *reply {
			c.application().value.secret = c.secret(clientSecretLength)
			c.log("reset_application_client_secret", applicationKey, c.application().value.name)
			return ok(viewApplication(c.application()))
		}),
	}
}

type applicationView struct {
	Name           string  `json:"name"`
	Description    string  `json:"description"`
	ApplicationURI string  `json:"application_uri"`
	RedirectURI    string  `json:"redirect_uri"`
	AvatarEmail    *string `json:"avatar_email"`
	ClientID       string  `json:"client_id"`
	ClientSecret   string  `json:"client_secret"`
}

func viewApplication(it *item[application]) applicationView {
	a := it.value
	return applicationView{a.name, a.description, a.applicationURI, a.redirectURI, a.avatarEmail, it.id, a.secret}
}

type newApplicationRequest struct {
	Name           string  `json:"name" required:"true"`
	Description    string  `json:"description"`
	RedirectURI    string  `json:"redirect_uri"`
	ApplicationURI string  `json:"application_uri"`
	AvatarEmail    *string `json:"avatar_email"`
}

func (in newApplicationRequest) withSecret(secret string) application {
	return application{in.Name, in.Description, in.RedirectURI, in.ApplicationURI, in.AvatarEmail, secret}
}

func createApplication(c *call, in newApplicationRequest) *reply {
	c.log("create_application", applicationKey, in.Name)
	return ok(viewApplication(c.org.applications.add(c.secret(clientIDLength), in.withSecret(c.secret(clientSecretLength)))))
}

type applicationUpdate struct {
	Name           string  `json:"name" required:"true"`
	Description    string  `json:"description"`
	RedirectURI    string  `json:"redirect_uri" required:"true"`
	ApplicationURI string  `json:"application_uri" required:"true"`
	AvatarEmail    *string `json:"avatar_email"`
}

func updateApplication(c *call, in applicationUpdate) *reply {
	it := c.application()
	it.value = newApplicationRequest(in).withSecret(it.value.secret)
	c.log("update_application", applicationKey, in.Name)
	return ok(viewApplication(it))
}
