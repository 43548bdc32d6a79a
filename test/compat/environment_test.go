package compat

import "testing"

func TestBreaksOfTheManagersVariablesAreFound(t *testing.T) {
	const deployment = `
kind: Deployment
spec:
  template:
    spec:
      containers:
        - args: [--leader-elect, "--resync-period=$(RESYNC_PERIOD)"]
          env: [{name: RESYNC_PERIOD, value: 5m}]
          envFrom: [{configMapRef: {name: proxy}}]`
	tryEdits(t, deployment, []edit{
		{"a variable renamed", "name: RESYNC_PERIOD", "name: PERIOD", "variable RESYNC_PERIOD: gone"},
		{"a default", "5m", "1h", `is now [default "1h"`},
		{"a variable without effect", "$(RESYNC_PERIOD)", "5m", "in --resync-period=$(RESYNC_PERIOD): gone"},
		{"the ConfigMap renamed", "proxy", "settings", "ConfigMap proxy: gone"},
		{"a further use", "--leader-elect", `"--new=$(RESYNC_PERIOD)"`, ""},
		{"a further variable", "env: [", "env: [{name: NEW}, ", ""},
	}, bySurface(func(t *testing.T, text string) Surface { return must(managerVariables(text))(t) }))
}
